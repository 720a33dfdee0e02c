"""What MedBench is: dimensions, tasks, datasets and editions. Tables, no logic."""

from medbench.catalog.datasets import DATASETS, datasets_of, find_dataset, parts_of
from medbench.catalog.editions import EDITIONS, LAYOUTS, Edition, Layout, Mean
from medbench.catalog.kinds import Dataset, Kind
from medbench.catalog.taxonomy import DIMENSIONS, TASKS, Dimension, Task

__all__ = [
    "DATASETS",
    "DIMENSIONS",
    "EDITIONS",
    "LAYOUTS",
    "TASKS",
    "Dataset",
    "Dimension",
    "Edition",
    "Kind",
    "Layout",
    "Mean",
    "Task",
    "datasets_of",
    "find_dataset",
    "parts_of",
]
