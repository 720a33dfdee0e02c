"""Draws a dataset's questions."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from medbench.suites.rows import Row


def drawn(rows: Sequence[Row], size: int | None, stratify: str | None, random: Random) -> list[Row]:
    """In a random order that owes nothing to the file's, since a file is often sorted by its answers."""
    pool = sorted(rows, key=_content)
    random.shuffle(pool)
    if size is None or size >= len(pool):
        return pool
    if stratify is None:
        return pool[:size]
    strata: defaultdict[str, list[Row]] = defaultdict(list)
    for row in pool:
        strata[row.value_of(stratify)].append(row)
    # Even steps through the strata give each its share, rounded up or down at random.
    lined_up = [row for stratum in strata.values() for row in stratum]
    offset = random.randrange(len(pool))
    chosen = [lined_up[(offset + step * len(pool)) // size] for step in range(size)]
    random.shuffle(chosen)
    return chosen


def _content(row: Row) -> tuple[str, str]:
    """By characters first, which are the same however the author ordered the options."""
    return "".join(sorted(row.prompt)), row.prompt
