"""The one checker, for the command line and the library alike."""

from collections.abc import Iterable

from medbench.checking.answers import inspect
from medbench.checking.habits import circular, lean, repetition
from medbench.checking.packaging import packaging_problems
from medbench.checking.results import Check, DatasetCheck
from medbench.errors import InputError
from medbench.scoring.circular import questions_of
from medbench.suites.answers import Answers, load_answers
from medbench.suites.problems import Problem, grouped
from medbench.suites.suite import QuestionFile, StrPath, Suite, load_suite


def check(suite: StrPath, answers: StrPath, *, datasets: Iterable[str] | None = None) -> Check:
    """Check answers against their questions, before an upload. Needs no gold. Raises `InputError`."""
    whole = load_suite(suite)
    chosen = whole.only(datasets)
    found = load_answers(answers, chosen)
    found.unused[:] = [name for name in found.unused if name not in whole.files]
    if found.is_void(chosen.files) and any(any(one.answers) for one in found.files.values()):
        raise InputError(
            f"{answers}: holds no answer at all; are the arguments swapped? The questions come first"
        )
    return check_answers(chosen, found)


def check_answers(suite: Suite, answers: Answers) -> Check:
    problems = [*packaging_problems(suite, answers), *answers.problems]
    datasets = {name: _check_dataset(file, answers, problems) for name, file in suite.files.items()}
    return Check(sorted(grouped(problems), key=lambda problem: problem.level), datasets)


def _check_dataset(file: QuestionFile, answers: Answers, problems: list[Problem]) -> DatasetCheck:
    given = answers.of(file)
    inspections = [inspect(answer, row, file.dataset) for answer, row in zip(given, file.rows, strict=True)]
    questions = questions_of(file)
    result = DatasetCheck(
        rows=len(file.rows),
        questions=len(questions),
        empty=sum(one.state == "empty" for one in inspections),
        unreadable=sum(one.state == "unreadable" for one in inspections),
        circular=circular(file, questions, inspections),
    )
    found = answers.files.get(file.name)
    if found is None:
        return result
    is_unanswered = result.empty == result.rows
    if is_unanswered:
        problems.append(
            Problem("error", file.name, found.where, None, "wholly unanswered: every answer is null or empty")
        )
    for answer, row, one in zip(given, file.rows, inspections, strict=True):
        # A journal has no line for a row, so the question's own stands in.
        where, line = (found.where, answer.line) if answer and answer.line else (file.where, row.line)
        problems += [Problem("error", file.name, where, line, message) for message in one.errors]
        if not is_unanswered:
            problems += [Problem("warning", file.name, where, line, message) for message in one.warnings]
    habits = (
        repetition(file, inspections),
        lean(result.circular, result.rows) if result.circular else None,
        "the rows are not in the download's order" if found.is_reordered else None,
    )
    problems += [Problem("warning", file.name, found.where, None, habit) for habit in habits if habit]
    return result
