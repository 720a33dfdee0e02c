"""A check's result on a terminal."""

from medbench.checking.results import Check, Circular
from medbench.reports.table import Cell, ReportTable, aligned, one_line


def check_text(check: Check) -> str:
    problems = "\n".join(one_line(f"{problem.level}: {problem}") for problem in check.problems)
    counts: list[list[Cell]] = [
        [name, one.rows, one.empty, one.unreadable] for name, one in check.datasets.items()
    ]
    orders: list[list[Cell]] = [
        [name, one.circular.questions, one.circular.consistency, _letters(one.circular)]
        for name, one in check.datasets.items()
        if one.circular
    ]
    parts = [
        aligned(ReportTable(["Dataset", "Rows", "Empty", "Unreadable"], counts)),
        aligned(
            ReportTable(
                ["Circular set", "Questions", "Same pick in every order (score ceiling)", "Picks, %"], orders
            )
        )
        if orders
        else "",
        problems,
        check_summary(check),
    ]
    return "\n\n".join(filter(None, parts))


def check_summary(check: Check) -> str:
    errors = sum(problem.level == "error" for problem in check.problems)
    counts = (_counted(errors, "error"), _counted(len(check.problems) - errors, "warning"))
    return ", ".join(counts) + ("" if check.ok else ": not fit to upload")


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def _letters(circular: Circular) -> str:
    return ", ".join(f"{letter} {share:.0f}" for letter, share in circular.letters.items())
