"""The catalog as a table."""

from medbench.catalog import DATASETS, DIMENSIONS, TASKS
from medbench.reports.table import Cell, Table


def catalog_table(edition: str) -> Table:
    rows: list[list[Cell]] = [
        [
            dataset.name,
            dataset.zh,
            dataset.en,
            f"{TASKS[dataset.task].zh} {TASKS[dataset.task].en}",
            f"{DIMENSIONS[dataset.dimension].zh} {dataset.dimension}",
            ", ".join(dataset.metrics[edition]),
        ]
        for dataset in DATASETS.values()
        if edition in dataset.metrics
    ]
    return Table(["Dataset", "名称", "Name", "Task", "Dimension", f"Metrics ({edition})"], rows)
