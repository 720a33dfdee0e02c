"""Metrics for answers that are sets of items."""

from collections.abc import Sequence

import numpy as np

from medbench.kinds.base import Compared
from medbench.metrics.base import Floats, Grades, Metric, Statistics, percentage, ratio


class RowAccuracy(Metric):
    id = "row_accuracy"

    def statistics(self, row: Compared, grades: Grades) -> Statistics:
        return row.parts or (row.right, 1)


class Accuracy(RowAccuracy):
    id = "accuracy"

    def counts(self, questions: Sequence[Sequence[Statistics]]) -> Floats:
        """A circular question is right only if every order is."""
        return np.array(list(map(min, questions)), dtype=np.float64)


class MicroF1(Metric):
    id = "micro_f1"

    def statistics(self, row: Compared, grades: Grades) -> Statistics:
        return len(row.read & row.gold), len(row.read), len(row.gold), row.right, 1

    def as_if(self, statistics: Statistics, right: bool) -> Statistics:
        gold = statistics[2]
        return right * gold, right * gold, gold, right, 1

    def score(self, totals: Floats) -> Floats:
        # With no item on either side F1 is undefined; saying "none" is then right and silence is not.
        items = totals[..., 1] + totals[..., 2]
        return np.where(items > 0, 100 * ratio(2 * totals[..., 0], items), percentage(totals[..., 3:]))


class MacroF1(Metric):
    id = "macro_f1"

    def statistics(self, row: Compared, grades: Grades) -> Statistics:
        """Hedging over several labels is a miss, even with the gold among them."""
        return row.right, row.gold if row.right else row.read - row.gold, row.gold

    def as_if(self, statistics: Statistics, right: bool) -> Statistics:
        gold = statistics[2]
        return right, gold if right else frozenset(), gold

    def counts(self, questions: Sequence[Sequence[Statistics]]) -> Floats:
        """Hits, times read and times in the gold, for each label that the gold has."""
        labels = sorted({label for rows in questions for _, _, gold in rows for label in gold}, key=str)
        column = {label: index for index, label in enumerate(labels)}
        counts = np.zeros((len(questions), 3, len(labels)))
        for question, rows in zip(counts, questions, strict=True):
            for right, read, gold in rows:
                for label in read & column.keys():
                    question[0, column[label]] += right
                    question[1, column[label]] += 1
                for label in gold:
                    question[2, column[label]] += 1
        return counts.reshape(len(questions), -1)

    def score(self, totals: Floats) -> Floats:
        hits, read, gold = np.split(totals, 3, axis=-1)
        # A resample may lack a label, or hold only the prior's fraction of one.
        presence = np.minimum(gold, 1)
        return 100 * ratio((presence * ratio(2 * hits, read + gold)).sum(axis=-1), presence.sum(axis=-1))

    def row_score(self, statistics: Statistics) -> float:
        return 100.0 * bool(statistics[0])
