"""Keeps a model busy with the rows that remain."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medbench.models.base import Model
from medbench.reply import Stop
from medbench.running.folder import RunFolder
from medbench.running.progress import Progress
from medbench.suites.rows import Row
from medbench.suites.run_format import Entry, Journal
from medbench.suites.suite import QuestionFile, Suite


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
    batches = _batched(jobs, model.batch_size)
    try:
        await model.open()
        with Progress(len(jobs)) as progress:
            count = min(model.concurrency, len(jobs))
            workers = {asyncio.create_task(_work(model, batches, folder, progress)) for _ in range(count)}
            await _until_done(workers, progress)
    finally:
        await model.close()


async def _until_done(workers: set[asyncio.Task[None]], progress: Progress) -> None:
    working = workers
    try:
        while working:
            done, working = await asyncio.wait(working, timeout=1, return_when=asyncio.FIRST_EXCEPTION)
            for worker in done:
                worker.result()
            progress.tick()
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)


async def _work(
    model: Model, batches: Iterator[Sequence[Job]], folder: RunFolder, progress: Progress
) -> None:
    max_tokens = folder.manifest.settings["max_tokens"]
    for batch in batches:
        replies = await model.answer([job.row.question(job.file.dataset) for job in batch])
        entries = [
            Entry(job.file.name, job.number, job.row.digest, job.row.id, max_tokens, reply)
            for job, reply in zip(batch, replies, strict=True)
        ]
        folder.record(entries, model.adjustments)
        progress.advance(len(batch), sum(reply.stop is Stop.FAILED for reply in replies))
        # A model that never waits would otherwise shut out Ctrl-C.
        await asyncio.sleep(0)


def _batched(jobs: Sequence[Job], size: int) -> Iterator[Sequence[Job]]:
    if size > 1:
        # Like lengths waste least on padding, and the longest first show at once if memory is short.
        jobs = sorted(jobs, key=lambda job: -len(job.row.prompt))
    return (jobs[start : start + size] for start in range(0, len(jobs), size))
