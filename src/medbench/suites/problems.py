"""Faults found in answers, and their telling in few lines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

_MOST_RANGES = 6


@dataclass(frozen=True, slots=True)
class Problem:
    level: Literal["error", "warning"]
    dataset: str | None
    file: str
    line: int | None
    message: str
    lines: tuple[int, ...] = ()
    """Every line, where this stands for many like problems; `line` is then the first."""

    def __str__(self) -> str:
        lines = self.lines or ((self.line,) if self.line else ())
        return f"{self.file}: {f'{describe_lines(lines)}: ' if lines else ''}{self.message}"


def grouped(problems: Iterable[Problem]) -> list[Problem]:
    """One problem for each set of like ones."""
    alike: defaultdict[tuple[str, str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        alike[problem.level, problem.file, problem.message].append(problem)
    return [
        replace(group[0], line=lines[0] if lines else None, lines=lines)
        for group in alike.values()
        for lines in [tuple(sorted({problem.line for problem in group if problem.line}))]
    ]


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
