"""From datasets to dimensions to the overall score."""

from collections.abc import Iterable, Mapping

import numpy as np

from medbench.catalog import DATASETS, DIMENSIONS, EDITIONS, Mean
from medbench.metrics.metric import Floats, ratio


def by_dimension(datasets: Iterable[str]) -> dict[str, list[str]]:
    """The dimensions that these datasets are in, in the catalog's order."""
    names = list(datasets)
    groups = {id: [name for name in names if DATASETS[name].dimension == id] for id in DIMENSIONS}
    return {id: members for id, members in groups.items() if members}


def roll_up(datasets: Mapping[str, Floats], edition: str) -> Floats:
    """The overall score of these datasets, which is their dimension's if they share one."""
    dimensions = [
        np.mean([datasets[name] for name in names], axis=0) for names in by_dimension(datasets).values()
    ]
    return mean_of_dimensions(np.array(dimensions), edition)


def mean_of_dimensions(scores: Floats, edition: str) -> Floats:
    """Over the first axis."""
    if EDITIONS[edition].overall is Mean.ARITHMETIC or len(scores) == 1:
        return np.asarray(scores.mean(axis=0))
    # Relative to the weakest, so that equal dimensions give exactly their score, and a 0 gives 0.
    weakest = scores.min(axis=0)
    return ratio(weakest, ratio(weakest, scores).mean(axis=0))
