from collections import Counter

from medbench.catalog import DATASETS, DIMENSIONS, TASKS
from medbench.metrics import METRICS


def test_the_first_edition_has_5_dimensions_15_tasks_and_20_datasets():
    first = [dataset for dataset in DATASETS.values() if "v1" in dataset.metrics]
    assert len({TASKS[dataset.task] for dataset in first}) == 15
    assert Counter(dataset.dimension for dataset in first) == {
        "understanding": 6,
        "generation": 2,
        "knowledge": 6,
        "reasoning": 4,
        "safety": 2,
    }


def test_the_tables_refer_only_to_what_exists():
    assert (
        {task.dimension for task in TASKS.values()}
        <= {one.dimension for one in DATASETS.values()}
        == set(DIMENSIONS)
    )
    named = {metric for dataset in DATASETS.values() for ids in dataset.metrics.values() for metric in ids}
    assert named <= set(METRICS)
