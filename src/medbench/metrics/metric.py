"""A metric is additive: each question gives a few counts, and the score is a function of their sum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from medbench.metrics.overlap import Overlap
from medbench.readers.reading import Items

Floats: TypeAlias = NDArray[np.float64]


class Mark(NamedTuple):
    """One row's answer laid against its gold: items for a set, an overlap for a text."""

    right: bool
    read: Items = frozenset()
    gold: Items = frozenset()
    overlap: Overlap = Overlap()
    agreement: tuple[int, int] | None = None
    """Parts right and asked, where accuracy is not of whole answers: fields, or a prognosis alone."""
    recall: float = 0.0
    bertscore: float = 0.0
    went_to_judge: bool = False
    grade: float | None = None
    """From 0 to 1."""
    stand_in: float = 0.0
    """For an unjudged reply, the mean grade of its dataset."""

    @property
    def earns(self) -> bool:
        return self.right or bool(self.read & self.gold) or self.overlap.rouge_l > 0

    def as_if(self, right: bool) -> "Mark":
        """The mark that a perfect reply, or none, would get on this row."""
        read = self.gold if right else frozenset()
        share = float(right)
        return self._replace(
            right=right,
            read=read,
            overlap=self.overlap.as_if(right),
            agreement=self.agreement and (right * self.agreement[1], self.agreement[1]),
            recall=share,
            bertscore=share,
            went_to_judge=True,
            grade=share,
        )


Questions: TypeAlias = Sequence[Sequence[Mark]]
"""The marks of each question's rows. Only a circular question has several."""


@dataclass(frozen=True)
class Metric:
    id: str
    count: Callable[[Questions], Floats]
    """A row of counts for each question."""
    score: Callable[[Floats], Floats]
    """From 0 to 100, of summed counts on the last axis, so that many resamples score at once."""


def per_row(count: Callable[[Mark], Sequence[float]]) -> Callable[[Questions], Floats]:
    def count_questions(questions: Questions) -> Floats:
        counts = np.array([count(mark) for marks in questions for mark in marks], dtype=np.float64)
        starts = np.cumsum([0, *map(len, questions[:-1])])
        return np.add.reduceat(counts, starts)

    return count_questions


def ratio(part: Floats, whole: Floats) -> Floats:
    """0 where the whole is 0."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def percentage(totals: Floats) -> Floats:
    return 100 * ratio(totals[..., 0], totals[..., 1])
