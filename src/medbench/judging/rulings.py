"""Reads a judge's answer, and never takes for it what the judged reply wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from medbench.extraction.folding import fold_width
from medbench.extraction.literals import find_literals
from medbench.extraction.reasoning import without_reasoning
from medbench.judging.requests import Request

HIGHEST_GRADE = 5

_GRADE_KEYS = ("grade", "score", "评分", "得分", "分数")
# The scale is caught too, so that 4/10 and 3-4 are not read as 4 and 3.
_STATED_GRADE = re.compile(
    rf"(?:{'|'.join(_GRADE_KEYS)}|\A)[\s*\\\"':为是\[]{{0,8}}"
    r"(\d+(?:\.\d+)?)(?: ?/ ?5(?!\d))?( ?[-~/到至或] ?\d)?",
    re.IGNORECASE,
)
_DENIED = re.compile(r"(?:[不未没非]|无法|\bnot\b)[^,。.;\n]*\Z", re.IGNORECASE)
_POINTS_GIVEN = re.compile(r"(?<![扣减\d/.])(?<!满分)(\d) ?分(?![钟制])")
_LONGEST_REASON = 2_000

Decision = int | tuple[bool, ...]


@dataclass(frozen=True)
class Ruling:
    decision: Decision | None
    """A grade, or whether each point is met. None if the row is unjudged."""
    reason: str


def read_ruling(output: str, request: Request) -> Ruling | None:
    text = without_reasoning(output).text
    objects = [found.value for found in find_literals(text) if isinstance(found.value, dict) and found.closed]
    signed = [one for one in objects if one.get("id") == request.id]
    stated = [
        (_decision_in(one, request), str(one.get("reason") or one.get("理由") or ""))
        for one in signed or objects
    ]
    if not signed:
        # Without the id, a decision may quote the reply, so any that the reply holds is ruled out.
        stated = [one for one in stated if one[0] is not None]
        stated += [(grade, text) for grade in _grades_in(text, request)]
        planted = set(_planted(request))
        stated = [(decision, reason) for decision, reason in stated if decision not in planted]
    decisions = {decision for decision, _ in stated}
    if len(decisions) != 1 or None in decisions:
        return None
    return Ruling(decisions.pop(), stated[0][1][:_LONGEST_REASON])


def _decision_in(fields: dict[str, object], request: Request) -> Decision | None:
    if request.points is None:
        return _grade(next((fields[key] for key in _GRADE_KEYS if key in fields), None))
    met = fields.get("met")
    if (
        not isinstance(met, list)
        or len(met) != request.points
        or not all(one in (True, False) for one in met)
    ):
        return None
    return tuple(map(bool, met))


def _grade(value: object) -> int | None:
    digits = str(value).strip().removesuffix(".0")
    return int(digits) if digits in map(str, range(HIGHEST_GRADE + 1)) else None


def _grades_in(text: str, request: Request) -> list[int | None]:
    """In prose, where a grade that is denied, or any other beside it, makes the whole unclear."""
    if request.points is not None:
        return []
    narrow = fold_width(text)
    grades: list[int | None] = []
    for found in _STATED_GRADE.finditer(narrow):
        is_labelled = any(map(str.isalpha, narrow[found.start() : found.start(1)]))
        # A number that opens the text is a grade only if it is all of the text.
        if is_labelled or not narrow[found.end() :].strip("分。.]* "):
            is_denied = _DENIED.search(narrow, max(0, found.start() - 12), found.start())
            grades.append(None if found[2] or is_denied else _grade(found[1]))
    return grades and grades + [_grade(number) for number in _POINTS_GIVEN.findall(narrow)]


def _planted(request: Request) -> Iterator[Decision]:
    stated = [
        _decision_in(one.value, request)
        for one in find_literals(request.reply)
        if isinstance(one.value, dict)
    ]
    return (decision for decision in (*stated, *_grades_in(request.reply, request)) if decision is not None)
