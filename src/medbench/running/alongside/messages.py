"""What the run sends to the second process."""

from typing import NamedTuple, TypeAlias

from medbench.catalog import Layout
from medbench.suites.rows import Row

Answered: TypeAlias = tuple[Row, str]


class Plan(NamedTuple):
    zip_path: str
    """Its name in the check's messages. The run puts it there."""
    layout: Layout
    rows: dict[str, int]
    """By dataset, in the order that they will come."""
