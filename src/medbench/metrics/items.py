"""Metrics for answers that are sets of items."""

import numpy as np

from medbench.metrics.metric import Floats, Mark, Metric, Questions, per_row, percentage, ratio


def _count_whole_questions(questions: Questions) -> Floats:
    counts = [marks[0].agreement or (all(mark.right for mark in marks), 1) for marks in questions]
    return np.array(counts, dtype=np.float64)


def _count_items(mark: Mark) -> tuple[int, ...]:
    return 2 * len(mark.read & mark.gold), len(mark.read) + len(mark.gold), mark.right, 1


def _micro_f1(totals: Floats) -> Floats:
    # With no item on either side F1 is undefined; saying "none" is then right and silence is not.
    return np.where(totals[..., 1] > 0, percentage(totals), percentage(totals[..., 2:]))


def _count_labels(questions: Questions) -> Floats:
    """Hits, times read and times in the gold, for each label that the gold has."""
    labels = sorted({label for marks in questions for mark in marks for label in mark.gold}, key=str)
    column = {label: index for index, label in enumerate(labels)}
    counts = np.zeros((len(questions), 3, len(labels)))
    for question, marks in zip(counts, questions, strict=True):
        for mark in marks:
            # Hedging over several labels is a miss, even with the gold among them.
            for label in mark.read if mark.right else mark.read - mark.gold:
                if label in column:
                    question[0, column[label]] += mark.right
                    question[1, column[label]] += 1
            for label in mark.gold:
                question[2, column[label]] += 1
    return counts.reshape(len(questions), -1)


def _macro_f1(totals: Floats) -> Floats:
    hits, read, gold = np.split(totals, 3, axis=-1)
    # A resample may lack a label, or hold only the prior's fraction of one.
    presence = np.minimum(gold, 1)
    return 100 * ratio((presence * ratio(2 * hits, read + gold)).sum(axis=-1), presence.sum(axis=-1))


ACCURACY = Metric("accuracy", _count_whole_questions, percentage)
ROW_ACCURACY = Metric("row_accuracy", per_row(lambda mark: (mark.right, 1)), percentage)
MICRO_F1 = Metric("micro_f1", per_row(_count_items), _micro_f1)
MACRO_F1 = Metric("macro_f1", _count_labels, _macro_f1)
