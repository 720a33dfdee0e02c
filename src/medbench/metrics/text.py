"""Metrics for answers that are text."""

import numpy as np

from medbench.metrics.metric import Floats, Mark, Metric, per_row, percentage, ratio
from medbench.metrics.overlap import ORDERS

# The weight of a stand-in grade: it shows only in a group of rows that has no real one.
_NEXT_TO_NOTHING = 2.0**-40


def _count_ngrams(mark: Mark) -> tuple[int, ...]:
    return *mark.overlap.matches, *mark.overlap.ngrams, mark.overlap.reference_length, mark.right, 1


def _bleu(totals: Floats) -> Floats:
    """Corpus BLEU-4 with sacrebleu's `exp` smoothing, over the orders that the replies have."""
    matches, ngrams = totals[..., :ORDERS], totals[..., ORDERS : 2 * ORDERS]
    length, reference_length = ngrams[..., 0], totals[..., 2 * ORDERS]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    logs = np.log(np.where(ngrams > 0, ratio(smoothed, ngrams), 1))
    precision = np.exp(ratio(logs.sum(axis=-1), (ngrams > 0).sum(axis=-1)))
    brevity = np.exp(np.minimum(0, 1 - ratio(reference_length, length)))
    bleu = np.where(matches[..., 0] > 0, 100 * precision * brevity, 0)
    # Blank forms on both sides leave no token to count.
    return np.where(length + reference_length > 0, bleu, percentage(totals[..., -2:]))


def _count_grades(mark: Mark) -> tuple[float, ...]:
    if mark.went_to_judge and mark.grade is None:
        return _NEXT_TO_NOTHING * mark.stand_in, _NEXT_TO_NOTHING, 1, 1
    return mark.grade or 0, mark.went_to_judge, mark.went_to_judge, 1


def _judge(totals: Floats) -> Floats:
    """The mean grade, times the share of rows with a reply: silence is a 0, an unjudged reply is not."""
    return percentage(totals) * ratio(totals[..., 2], totals[..., 3])


KEYPOINT_RECALL = Metric("keypoint_recall", per_row(lambda mark: (mark.recall, 1)), percentage)
BERTSCORE = Metric("bertscore", per_row(lambda mark: (mark.bertscore, 1)), percentage)
JUDGE = Metric("judge", per_row(_count_grades), _judge)
BLEU = Metric("bleu", per_row(_count_ngrams), _bleu)
ROUGE_L = Metric("rouge_l", per_row(lambda mark: (mark.overlap.rouge_l, 1)), percentage)
