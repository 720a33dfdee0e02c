"""Metrics of what the graders decide."""

from collections.abc import Sequence
from statistics import fmean

from medbench.kinds.base import Compared
from medbench.metrics.base import Floats, Graded, Grades, Metric, Statistics, percentage, ratio

# The weight of an imputed grade: it shows only in a group of rows that has no real one.
_NEXT_TO_NOTHING = 2.0**-40


class KeypointRecall(Metric):
    id = "keypoint_recall"
    needs = Graded.POINTS

    def statistics(self, row: Compared, grades: Grades) -> Statistics:
        # A gold that says nothing has no point to meet but that of saying nothing.
        return fmean(is_met for _, is_met in grades.points) if grades.points else float(row.right), 1


class JudgeGrade(Metric):
    """The mean grade, times the share of rows with a reply: silence is a 0, an unjudged reply is not."""

    id = "judge"
    needs = Graded.GRADE

    def of_rows(self, rows: Sequence[Compared], grades: Sequence[Grades]) -> list[Statistics]:
        """The grade, its weight, whether there was a reply to grade, and 1."""
        mean = fmean([one.grade for one in grades if one.grade is not None] or [0])
        imputed = (_NEXT_TO_NOTHING * mean, _NEXT_TO_NOTHING, 1, 1)
        return [
            imputed if one.lacks_grade else (0, 0, 0, 1) if one.grade is None else (one.grade, 1, 1, 1)
            for one in grades
        ]

    def as_if(self, statistics: Statistics, right: bool) -> Statistics:
        return right, 1, 1, 1

    def score(self, totals: Floats) -> Floats:
        return percentage(totals) * ratio(totals[..., 2], totals[..., 3])
