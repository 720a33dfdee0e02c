"""From datasets to dimensions to the overall score."""

from collections.abc import Iterable, Mapping

import numpy as np

from medbench.catalog import DIMENSIONS, EDITIONS, Dataset, Mean
from medbench.metrics.base import Floats, ratio


def by_dimension(files: Iterable[Dataset]) -> dict[str, list[Dataset]]:
    """The dimensions that these are in, in the catalog's order."""
    files = list(files)
    groups = {id: [one for one in files if one.dimension == id] for id in DIMENSIONS}
    return {id: members for id, members in groups.items() if members}


def by_dataset(files: Iterable[Dataset]) -> dict[str, list[Dataset]]:
    """Each dataset with its files: one, except in a composite."""
    groups: dict[str, list[Dataset]] = {}
    for one in files:
        groups.setdefault(one.part_of or one.name, []).append(one)
    return groups


def roll_up(files: Mapping[Dataset, Floats], edition: str) -> Floats:
    """The overall score of these files, which is their dimension's or dataset's if they share one."""
    dimensions = [
        np.mean(
            [np.mean([files[one] for one in parts], axis=0) for parts in by_dataset(members).values()], axis=0
        )
        for members in by_dimension(files).values()
    ]
    return mean_of_dimensions(np.array(dimensions), edition)


def mean_of_dimensions(scores: Floats, edition: str) -> Floats:
    """Over the first axis."""
    if EDITIONS[edition].overall is Mean.ARITHMETIC or len(scores) == 1:
        return np.asarray(scores.mean(axis=0))
    # Relative to the weakest, so that equal dimensions give exactly their score, and a 0 gives 0.
    weakest = scores.min(axis=0)
    return ratio(weakest, ratio(weakest, scores).mean(axis=0))
