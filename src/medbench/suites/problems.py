"""Faults found in answers, and their telling in few lines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

_MOST_RANGES = 6


@dataclass(frozen=True, slots=True)
class Problem:
    level: Literal["error", "warning"]
    dataset: str | None
    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return grouped([self])[0][1]


def grouped(problems: Iterable[Problem]) -> list[tuple[Problem, str]]:
    """The first of each set of like problems, with one line that tells of the whole set."""
    alike: defaultdict[tuple[str, str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        alike[problem.level, problem.file, problem.message].append(problem)
    told = []
    for group in alike.values():
        lines = sorted({problem.line for problem in group if problem.line is not None})
        place = f"{describe_lines(lines)}: " if lines else ""
        told.append((group[0], f"{group[0].file}: {place}{group[0].message}"))
    return told


def describe_lines(lines: Sequence[int], noun: str = "line") -> str:
    """Such as "line 4" or "lines 1-3, 9 (4 rows)"."""
    if len(lines) == 1:
        return f"{noun} {lines[0]}"
    runs: list[list[int]] = []
    for line in lines:
        if runs and runs[-1][1] == line - 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    shown = [str(first) if first == last else f"{first}-{last}" for first, last in runs[:_MOST_RANGES]]
    more = ", ..." if len(runs) > _MOST_RANGES else ""
    return f"{noun}s {', '.join(shown)}{more} ({len(lines):,} rows)"
