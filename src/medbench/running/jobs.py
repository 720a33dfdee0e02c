"""The rows that a run has yet to ask."""

from dataclasses import replace
from typing import NamedTuple

from medbench.question import Question
from medbench.reply import Reply, Stop
from medbench.suites.run_format import Journal, JournalEntry
from medbench.suites.suite import QuestionFile, Suite


class RowJob(NamedTuple):
    file: QuestionFile
    number: int

    def question(self) -> Question:
        row, images = self.file.rows[self.number - 1], self.file.images
        question = row.question(self.file.dataset)
        return replace(question, images=images.loaders(row)) if images else question

    def entry(self, max_tokens: int, reply: Reply) -> JournalEntry:
        return JournalEntry(
            self.file.name, self.number, *self.file.rows.keys[self.number - 1], max_tokens, reply
        )

    def length(self) -> int:
        return self.file.rows.size_of(self.number - 1)


def remaining(suite: Suite, journal: Journal, max_tokens: int, limit: int | None = None) -> list[RowJob]:
    """Rows never asked; then those cut at a lower limit, and the failed, which must not hold up the rest."""
    fresh: list[RowJob] = []
    again: list[RowJob] = []
    for file in suite.files.values():
        for number in range(1, len(file.rows) + 1)[:limit]:
            entry = journal.entries.get((file.name, number))
            if entry is None:
                fresh.append(RowJob(file, number))
            elif entry.stop is Stop.FAILED or (entry.stop is Stop.CUT and entry.max_tokens < max_tokens):
                again.append(RowJob(file, number))
    return fresh + again
