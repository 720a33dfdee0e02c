"""Key points without a model: where they come from, and which of them a reply states."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from medbench.graders.base import OpenAnswer, Point
from medbench.graders.words.matching import met
from medbench.graders.words.points import clauses_of, points_of
from medbench.kinds.base import Sections
from medbench.metrics.base import Grades

__all__ = ["Words", "clauses_of", "met", "points_in", "points_of"]


class Words:
    @property
    def signature(self) -> dict[str, object]:
        return {}

    def grade(self, answers: Sequence[OpenAnswer], earlier: Sequence[Grades]) -> list[Grades]:
        return [
            grades
            if answer.points is None
            else replace(grades, points=_decided(answer.points, answer.sections))
            for answer, grades in zip(answers, earlier, strict=True)
        ]


def points_in(references: Sequence[Sections], reply: Sections) -> list[Point]:
    """For a row without key points: the clauses of the reference of which the reply meets the most."""

    def recall(points: list[Point]) -> float:
        return sum(is_met for _, is_met in _decided(points, reply)) / (len(points) or 1)

    found = [
        [Point(clause, heading) for heading, text in reference.items() for clause in clauses_of(text)]
        for reference in references
    ]
    return found[0] if len(found) == 1 else max(found, key=recall)


def _decided(points: Sequence[Point], reply: Sections) -> tuple[tuple[str, bool], ...]:
    are_met = [
        is_met
        for heading, group in groupby(points, key=lambda point: point.heading)
        for is_met in met([point.text for point in group], reply.get(heading, ""))
    ]
    return tuple(zip(map(str, points), are_met, strict=True))
