"""Faults found in answers, and their telling in few lines."""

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
    alike: dict[tuple[str, str, str], tuple[Problem, list[int]]] = {}
    for problem in problems:
        _, lines = alike.setdefault((problem.level, problem.file, problem.message), (problem, []))
        if problem.line:
            lines.append(problem.line)
    return [
        replace(first, line=min(lines, default=None), lines=tuple(sorted(set(lines))))
        for first, lines in alike.values()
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
