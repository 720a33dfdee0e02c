"""The one checker, for the command line and the library alike."""

from collections.abc import Iterable, Iterator
from functools import partial

from medbench.checking.answers import Inspection, inspect
from medbench.checking.habits import circular, lean, repetition
from medbench.checking.packaging import packaging_problems
from medbench.checking.results import Check, DatasetCheck
from medbench.errors import InputError
from medbench.scoring.circular import grouped_by_circle
from medbench.scoring.parallel import RowWork, for_each_row
from medbench.suites.answers import AnswerFile, Answers, load_answers
from medbench.suites.problems import Problem, grouped
from medbench.suites.suite import QuestionFile, StrPath, Suite, load_suite


def check(suite: StrPath, answers: StrPath, *, datasets: Iterable[str] | None = None) -> Check:
    """Check answers against their questions, before an upload. Needs no gold. Raises `InputError`."""
    whole = load_suite(suite)
    chosen = whole.only(datasets)
    found = load_answers(answers, chosen)
    found.unused[:] = [name for name in found.unused if name not in whole.files]
    if found.is_void(chosen.files) and found.has_rows:
        raise InputError(
            f"{answers}: holds no answer at all; are the arguments swapped? The questions come first"
        )
    return check_answers(chosen, found)


def check_answers(suite: Suite, answers: Answers) -> Check:
    problems = grouped([*packaging_problems(suite, answers), *answers.problems])
    files = suite.files.values()
    inspected = for_each_row(
        [RowWork(file, answers.of(file), partial(inspect, file.dataset)) for file in files]
    )
    datasets = {
        file.name: _check_dataset(file, inspected.pop(file.name), answers, problems) for file in files
    }
    return Check(sorted(problems, key=lambda problem: problem.level), datasets)


def _check_dataset(
    file: QuestionFile, inspections: list[Inspection], answers: Answers, problems: list[Problem]
) -> DatasetCheck:
    questions = grouped_by_circle(one.circle for one in inspections)
    result = DatasetCheck(
        rows=len(file.rows),
        questions=len(questions),
        empty=sum(one.state == "empty" for one in inspections),
        unreadable=sum(one.state == "unreadable" for one in inspections),
        circular=circular(questions, inspections),
    )
    found = answers.files.get(file.name)
    if found is None:
        return result
    is_unanswered = result.empty == result.rows
    if is_unanswered:
        problems.append(
            Problem("error", file.name, found.where, None, "wholly unanswered: every answer is null or empty")
        )
    problems += grouped(_row_problems(file, found, inspections, with_warnings=not is_unanswered))
    habits = (
        repetition(file, inspections),
        lean(result.circular, result.rows) if result.circular else None,
        "the rows are not in the download's order" if found.is_reordered else None,
    )
    problems += [Problem("warning", file.name, found.where, None, habit) for habit in habits if habit]
    return result


def _row_problems(
    file: QuestionFile, found: AnswerFile, inspections: list[Inspection], with_warnings: bool
) -> Iterator[Problem]:
    for index, asked_at, one in zip(found.matched.answer_of_row, file.rows.lines, inspections, strict=True):
        # A journal has no line for a row, so the question's own stands in.
        answered_at = found.line_of(index)
        where, line = (found.where, answered_at) if answered_at else (file.where, asked_at)
        for message in one.errors:
            yield Problem("error", file.name, where, line, message)
        for message in one.warnings if with_warnings else ():
            yield Problem("warning", file.name, where, line, message)
