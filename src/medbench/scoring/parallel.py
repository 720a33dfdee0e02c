"""Does the same work on every row, on all cores once there are enough rows to gain from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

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
    batches = (batch for work in works for batch in _batches(work))
    if sum(len(work.file.rows) for work in works) < PARALLEL_FROM_ROWS:
        done = (_do(*batch) for batch in batches)
    else:
        from joblib import Parallel, delayed

        done = Parallel(n_jobs=-1, batch_size=1, return_as="generator")(
            delayed(_do)(*batch) for batch in batches
        )
    results: dict[str, list[T]] = {work.file.name: [] for work in works}
    for name, found in done:
        results[name] += found
    return results


_Rows = list[tuple[int, Row, Answer | None]]


def _batches(work: RowWork[T]) -> Iterator[tuple[str, Callable[[int, Row, Answer | None], T], _Rows]]:
    rows: _Rows = []
    size = 0
    for number, (row, answer) in enumerate(zip(work.file.rows, work.answers, strict=True), 1):
        rows.append((number, row, answer))
        size += len(row.raw)
        if len(rows) == _BATCH_ROWS or size > _BATCH_BYTES or number == len(work.file.rows):
            yield work.file.name, work.do, rows
            rows, size = [], 0


def _do(name: str, do: Callable[[int, Row, Answer | None], T], rows: _Rows) -> tuple[str, list[T]]:
    return name, [do(*row) for row in rows]
