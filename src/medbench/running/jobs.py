"""The rows that a run has yet to ask."""

from dataclasses import replace
from typing import NamedTuple

from medbench.question import Question
from medbench.reply import Reply, Stop
from medbench.suites.rows import Row
from medbench.suites.run_format import Entry, Journal
from medbench.suites.suite import QuestionFile, Suite


class RowJob(NamedTuple):
    file: QuestionFile
    number: int

    @property
    def row(self) -> Row:
        return self.file.rows[self.number - 1]

    def question(self) -> Question:
        question, images = self.row.question(self.file.dataset), self.file.images
        return replace(question, images=images.loaders(self.row)) if images else question

    def entry(self, max_tokens: int, reply: Reply) -> Entry:
        return Entry(self.file.name, self.number, self.row.digest, self.row.id, max_tokens, reply)

    def length(self) -> int:
        return len(self.row.prompt)


def remaining(suite: Suite, journal: Journal, max_tokens: int, limit: int | None = None) -> list[RowJob]:
    """Rows never asked; then those cut at a lower limit, and the failed, which must not hold up the rest."""
    fresh, again = [], []
    for file in suite.files.values():
        for number in range(1, len(file.rows[:limit]) + 1):
            entry = journal.entries.get((file.name, number))
            if entry is None:
                fresh.append(RowJob(file, number))
            elif entry.reply.stop is Stop.FAILED or (
                entry.max_tokens < max_tokens and journal.is_cut(entry.reply)
            ):
                again.append(RowJob(file, number))
    return fresh + again
