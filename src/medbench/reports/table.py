"""A table of plain cells, and its form on a terminal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rich.cells import cell_len

Cell: TypeAlias = str | int | float | None

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Probability(float):
    """Needs more decimals than a score."""


@dataclass(frozen=True)
class ReportTable:
    header: list[str]
    rows: list[list[Cell]]
    footnotes: Sequence[str] = ()
    """Go with the table into an exported file."""

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], int | float) for row in self.rows)


def one_line(text: str) -> str:
    """Other people's text must not break a line or steer the terminal."""
    return _CONTROL.sub(" ", text)


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}" if isinstance(cell, Probability) else f"{cell:.1f}"
    return "" if cell is None else one_line(str(cell))


def aligned(table: ReportTable) -> str:
    """Padded by the width on screen, where a Chinese character takes two columns. Nothing is cut to fit."""
    lines = [list(table.header), *([cell_text(cell) for cell in row] for row in table.rows)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(table.header))]
    lines.insert(1, ["-" * width for width in widths])
    to_right = [table.is_numeric(column) for column in range(len(widths))]

    def padded(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    return "\n".join("  ".join(map(padded, line, widths, to_right)).rstrip() for line in lines)
