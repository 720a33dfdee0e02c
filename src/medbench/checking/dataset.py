"""Sums up one dataset's answers, once each has been inspected."""

from collections.abc import Iterable, Iterator, Sequence

from medbench.catalog import find_dataset
from medbench.checking.answers import Inspection
from medbench.checking.habits import circular, lean, repetition
from medbench.checking.results import DatasetCheck
from medbench.scoring.circular import grouped_by_circle
from medbench.suites.problems import Problem, grouped


def count_up(inspections: Sequence[Inspection]) -> DatasetCheck:
    questions = grouped_by_circle(one.circle for one in inspections)
    return DatasetCheck(
        rows=len(inspections),
        questions=len(questions),
        empty=sum(one.state == "empty" for one in inspections),
        unreadable=sum(one.state == "unreadable" for one in inspections),
        circular=circular(questions, inspections),
    )


def answer_problems(
    name: str,
    where: str,
    counts: DatasetCheck,
    inspections: Sequence[Inspection],
    places: Iterable[tuple[str, int]],
) -> Iterator[Problem]:
    """`where` names the answered file, and `places` gives the file and line to blame for each row."""
    is_unanswered = counts.empty == counts.rows
    if is_unanswered:
        yield Problem("error", name, where, None, "wholly unanswered: every answer is null or empty")
    yield from grouped(_row_problems(name, inspections, places, with_warnings=not is_unanswered))
    habits = (
        repetition(find_dataset(name), inspections),
        lean(counts.circular, counts.rows) if counts.circular else None,
    )
    yield from (Problem("warning", name, where, None, habit) for habit in habits if habit)


def _row_problems(
    name: str, inspections: Sequence[Inspection], places: Iterable[tuple[str, int]], with_warnings: bool
) -> Iterator[Problem]:
    for (where, line), one in zip(places, inspections, strict=True):
        for message in one.errors:
            yield Problem("error", name, where, line, message)
        for message in one.warnings if with_warnings else ():
            yield Problem("warning", name, where, line, message)
