"""One dataset's marks, as additive counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medbench.catalog import Dataset, Kind
from medbench.metrics import METRICS
from medbench.metrics.metric import Floats, Mark, Questions
from medbench.scoring.circular import grouped_by_circle
from medbench.scoring.marking import Marked
from medbench.scoring.results import Verdict
from medbench.suites.suite import QuestionFile

_CHEAP_METRICS = {
    Kind.OPTION: ("accuracy", "row_accuracy"),
    Kind.LABEL: ("macro_f1", "accuracy"),
    Kind.SECTIONS: ("bleu", "rouge_l"),
    Kind.PROGNOSIS: ("accuracy",),
    Kind.TEXT: ("bleu", "rouge_l"),
}
_CHEAP_FOR_SETS = ("micro_f1", "accuracy")


@dataclass(frozen=True, eq=False)
class Tally:
    file: QuestionFile
    dataset: Dataset
    counted: tuple[str, ...]
    """The metrics whose mean is the dataset's score."""
    positions: list[list[int]]
    """Each question's rows."""
    marks: Sequence[Mark]
    verdicts: Sequence[Verdict]
    reply_length: float | None = None

    @cached_property
    def questions(self) -> Questions:
        return [[self.marks[position] for position in rows] for rows in self.positions]

    @cached_property
    def counts(self) -> Floats:
        """A row for each question, with the counted metrics' counts side by side."""
        parts = self._counts_by_metric
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def count(self, questions: Questions) -> Floats:
        return np.hstack([METRICS[metric].count(questions) for metric in self.counted])

    def score(self, totals: Floats) -> Floats:
        ends = np.cumsum([counts.shape[1] for counts in self._counts_by_metric])
        parts = np.split(totals, ends[:-1], axis=-1)
        scores = [METRICS[metric].score(part) for metric, part in zip(self.counted, parts, strict=True)]
        return np.asarray(np.mean(scores, axis=0))

    def metrics(self) -> dict[str, float]:
        counts = dict(zip(self.counted, self._counts_by_metric, strict=True))
        for metric in _CHEAP_METRICS.get(self.dataset.kind, _CHEAP_FOR_SETS):
            if metric not in counts:
                counts[metric] = METRICS[metric].count(self.questions)
        return {metric: float(METRICS[metric].score(found.sum(axis=0))) for metric, found in counts.items()}

    @cached_property
    def _counts_by_metric(self) -> list[Floats]:
        return [METRICS[metric].count(self.questions) for metric in self.counted]


def tally(file: QuestionFile, dataset: Dataset, counted: tuple[str, ...], rows: Sequence[Marked]) -> Tally:
    # In the order of their digests, so that resampling does not depend on the order of the file.
    keys = file.rows.keys
    positions = sorted(
        grouped_by_circle(one.circle for one in rows), key=lambda at: min(map(keys.__getitem__, at))
    )
    lengths = [one.reply_length for one in rows if one.reply_length]
    length = sum(lengths) / len(lengths) if lengths and "keypoint_recall" in counted else None
    return Tally(
        file, dataset, counted, positions, [one.mark for one in rows], [one.verdict for one in rows], length
    )
