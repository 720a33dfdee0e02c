"""Does the same work on every row, on all cores once there are enough rows to gain from it."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Generic, TypeVar

from medbench.garbage import not_collecting
from medbench.suites.answers import Answer
from medbench.suites.rows import Row
from medbench.suites.suite import QuestionFile

T = TypeVar("T")

PARALLEL_FROM_ROWS = 20_000
"""Below this, starting the workers costs about what they save."""
_BATCH_ROWS = 1_000
_BATCH_BYTES = 1_000_000


@dataclass(frozen=True)
class RowWork(Generic[T]):
    file: QuestionFile
    answers: Sequence[Answer | None]
    do: Callable[[int, Row, Answer | None], T]
    """Takes a row's number from 1, the row and its answer. It must be pure, and able to be pickled."""


def for_each_row(works: Sequence[RowWork[T]]) -> dict[str, list[T]]:
    """By dataset and in the rows' order, however the work was shared out."""
    batches = ((work, rows) for work in works for rows in _batches(work))
    results: dict[str, list[T]] = {work.file.name: [] for work in works}
    if sum(len(work.file.rows) for work in works) < PARALLEL_FROM_ROWS:
        for work, rows in batches:
            results[work.file.name] += starmap(work.do, rows)
        return results
    from joblib import Parallel, delayed

    # Pickled here, as joblib's own way takes twice as long over many small objects.
    tasks = (delayed(_do)(work.file.name, pickle.dumps((work.do, rows))) for work, rows in batches)
    for name, found in Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks):
        results[name] += pickle.loads(found)
    return results


def _batches(work: RowWork[T]) -> Iterator[list[tuple[int, Row, Answer | None]]]:
    rows = []
    size = 0
    for numbered in zip(range(1, len(work.file.rows) + 1), work.file.rows, work.answers, strict=True):
        rows.append(numbered)
        size += len(numbered[1].raw)
        if len(rows) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _do(name: str, task: bytes) -> tuple[str, bytes]:
    do, rows = pickle.loads(task)
    with not_collecting():
        return name, pickle.dumps(list(starmap(do, rows)))
