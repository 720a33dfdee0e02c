"""Keeps a model busy with the rows that remain."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medbench.errors import RunStopped
from medbench.models.base import Model
from medbench.reply import Stop
from medbench.running.folder import RunFolder
from medbench.running.progress import Progress
from medbench.suites.rows import Row
from medbench.suites.run_format import Entry, Journal
from medbench.suites.suite import QuestionFile, Suite

_FAILURES_IN_A_ROW = 20


class Job(NamedTuple):
    file: QuestionFile
    number: int

    @property
    def row(self) -> Row:
        return self.file.rows[self.number - 1]


def remaining(suite: Suite, journal: Journal, max_tokens: int, limit: int | None = None) -> list[Job]:
    """Rows never asked; then those cut at a lower limit, and the failed, which must not hold up the rest."""
    fresh, again = [], []
    for file in suite.files.values():
        for number in range(1, len(file.rows[:limit]) + 1):
            entry = journal.entries.get((file.name, number))
            if entry is None:
                fresh.append(Job(file, number))
            elif entry.reply.stop is Stop.FAILED or (
                entry.max_tokens < max_tokens and journal.is_cut(entry.reply)
            ):
                again.append(Job(file, number))
    return fresh + again


async def ask(model: Model, jobs: Sequence[Job], folder: RunFolder) -> None:
    try:
        await model.open()
        with Progress(len(jobs)) as progress:
            await _Asking(model, jobs, folder, progress).until_done()
    finally:
        await model.close()


class _Asking:
    def __init__(self, model: Model, jobs: Sequence[Job], folder: RunFolder, progress: Progress) -> None:
        self._model, self._folder, self._progress = model, folder, progress
        self._batches = _batched(jobs, model.batch_size)
        self._workers = min(model.concurrency, len(jobs))
        self._failures_in_a_row = 0
        self._last_error = ""

    async def until_done(self) -> None:
        working = {asyncio.create_task(self._work()) for _ in range(self._workers)}
        workers = set(working)
        try:
            while working:
                done, working = await asyncio.wait(working, timeout=1, return_when=asyncio.FIRST_EXCEPTION)
                for worker in done:
                    worker.result()
                self._progress.tick()
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    async def _work(self) -> None:
        max_tokens = self._folder.manifest.settings["max_tokens"]
        for batch in self._batches:
            if self._failures_in_a_row >= _FAILURES_IN_A_ROW + self._workers:
                raise RunStopped(
                    f"{self._failures_in_a_row} rows failed in a row, the last with: {self._last_error}"
                )
            replies = await self._model.answer([job.row.question(job.file.dataset) for job in batch])
            entries = [
                Entry(job.file.name, job.number, job.row.digest, job.row.id, max_tokens, reply)
                for job, reply in zip(batch, replies, strict=True)
            ]
            self._folder.record(entries, self._model.adjustments)
            errors = [reply.error for reply in replies if reply.stop is Stop.FAILED]
            self._failures_in_a_row = (
                self._failures_in_a_row + len(errors) if len(errors) == len(batch) else 0
            )
            self._last_error = errors[-1] if errors else self._last_error
            self._progress.advance(len(batch), len(errors))
            # A model that never waits would otherwise shut out Ctrl-C.
            await asyncio.sleep(0)


def _batched(jobs: Sequence[Job], size: int) -> Iterator[Sequence[Job]]:
    if size > 1:
        # Like lengths waste least on padding, and the longest first show at once if memory is short.
        jobs = sorted(jobs, key=lambda job: -len(job.row.prompt))
    return (jobs[start : start + size] for start in range(0, len(jobs), size))
