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


def by_dataset(files: Iterable[str]) -> dict[str, list[str]]:
    """Each dataset with its files: one, except in a composite."""
    groups: dict[str, list[str]] = {}
    for name in files:
        groups.setdefault(DATASETS[name].part_of or name, []).append(name)
    return groups


def roll_up(files: Mapping[str, Floats], edition: str) -> Floats:
    """The overall score of these files, which is their dimension's or dataset's if they share one."""
    datasets = {name: _mean(files, parts) for name, parts in by_dataset(files).items()}
    return mean_of_dimensions(
        np.array([_mean(datasets, names) for names in by_dimension(datasets).values()]), edition
    )


def _mean(scores: Mapping[str, Floats], names: list[str]) -> Floats:
    return np.asarray(np.mean([scores[name] for name in names], axis=0))


def mean_of_dimensions(scores: Floats, edition: str) -> Floats:
    """Over the first axis."""
    if EDITIONS[edition].overall is Mean.ARITHMETIC or len(scores) == 1:
        return np.asarray(scores.mean(axis=0))
    # Relative to the weakest, so that equal dimensions give exactly their score, and a 0 gives 0.
    weakest = scores.min(axis=0)
    return ratio(weakest, ratio(weakest, scores).mean(axis=0))
