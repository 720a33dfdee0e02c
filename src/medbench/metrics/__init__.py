"""Marked rows to counts, and summed counts to a score. Pure."""

from medbench.metrics.items import ACCURACY, MACRO_F1, MICRO_F1, ROW_ACCURACY
from medbench.metrics.text import BERTSCORE, BLEU, JUDGE, KEYPOINT_RECALL, ROUGE_L

METRICS = {
    metric.id: metric
    for metric in (
        ACCURACY,
        ROW_ACCURACY,
        MICRO_F1,
        MACRO_F1,
        BLEU,
        ROUGE_L,
        KEYPOINT_RECALL,
        BERTSCORE,
        JUDGE,
    )
}
