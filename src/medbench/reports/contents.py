"""What a suite holds."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from medbench.catalog import DATASETS, DIMENSIONS, TASKS, Dataset
from medbench.reports.table import Cell, Table, aligned, one_line
from medbench.scoring.circular import questions_of
from medbench.suites.rows import DEPARTMENT
from medbench.suites.suite import QuestionFile, Suite

_MOST_DEPARTMENTS = 60


class _Held(NamedTuple):
    file: QuestionFile
    questions: int
    departments: Counter[str]


def contents_text(suite: Suite) -> str:
    order = {name: place for place, name in enumerate(DATASETS)}
    held = [
        _held(file)
        for file in sorted(suite.files.values(), key=lambda file: order.get(file.name, len(order)))
    ]
    tables = [
        _datasets(held),
        _summed(held, "Task", lambda one: f"{TASKS[one.task].zh} {TASKS[one.task].en}" if one.task else ""),
        _summed(held, "Dimension", lambda one: f"{DIMENSIONS[one.dimension].zh} {one.dimension}"),
    ]
    departments = sum((one.departments for one in held), Counter[str]())
    listed = ", ".join(f"{name} {count:,}" for name, count in departments.most_common(_MOST_DEPARTMENTS))
    more = ", ..." if len(departments) > _MOST_DEPARTMENTS else ""
    closing = [
        f"{len(held)} datasets, {sum(one.questions for one in held):,} questions, "
        f"{sum(len(one.file.rows) for one in held):,} rows; edition {suite.edition}",
        one_line(f"Departments ({len(departments)}): {listed}{more}")
        if departments
        else "Departments: not stated",
    ]
    return "\n\n".join([*(aligned(table) for table in tables if table.rows), "\n".join(closing)])


def _held(file: QuestionFile) -> _Held:
    firsts = [file.rows[positions[0]] for positions in questions_of(file)]
    return _Held(file, len(firsts), Counter(filter(None, (row.value_of(DEPARTMENT) for row in firsts))))


def _datasets(held: list[_Held]) -> Table:
    rows: list[list[Cell]] = []
    for file, questions, departments in held:
        labelled = len(file.rows) - len(file.unlabelled_lines)
        state = "yes" if file.is_labelled else f"only {labelled:,} rows" if labelled else "no"
        name = file.dataset.zh if file.dataset else "(not in the catalog)"
        rows.append([file.name, name, questions, len(file.rows), state, len(departments) or None])
    return Table(["Dataset", "数据集", "Questions", "Rows", "Labelled", "Departments"], rows)


def _summed(held: list[_Held], heading: str, group_of: Callable[[Dataset], str]) -> Table:
    groups: defaultdict[str, list[_Held]] = defaultdict(list)
    for one in held:
        if one.file.dataset and group_of(one.file.dataset):
            groups[group_of(one.file.dataset)].append(one)
    rows: list[list[Cell]] = [
        [name, len(group), sum(one.questions for one in group), sum(len(one.file.rows) for one in group)]
        for name, group in groups.items()
    ]
    return Table([heading, "Datasets", "Questions", "Rows"], rows)
