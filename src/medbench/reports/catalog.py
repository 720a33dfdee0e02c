"""The catalog as a table."""

from medbench.catalog import DIMENSIONS, TASKS, Dataset, datasets_of, parts_of
from medbench.reports.table import Cell, Table


def catalog_table(edition: str) -> Table:
    rows: list[list[Cell]] = [
        [
            dataset.name,
            dataset.zh,
            dataset.en,
            _task(dataset, edition),
            f"{DIMENSIONS[dataset.dimension].zh} {dataset.dimension}",
            _metrics(dataset, edition),
        ]
        for dataset in sorted(datasets_of(edition), key=lambda one: one.track, reverse=True)
    ]
    return Table(
        [
            "Dataset",
            "名称",
            "Name",
            "Track" if edition == "v4" else "Task",
            "Dimension",
            f"Metrics ({edition})",
        ],
        rows,
    )


def _task(dataset: Dataset, edition: str) -> str:
    if edition == "v4":
        return dataset.track
    return f"{TASKS[dataset.task].zh} {TASKS[dataset.task].en}" if dataset.task else ""


def _metrics(dataset: Dataset, edition: str) -> str:
    parts = ", ".join(part.name for part in parts_of(dataset.name))
    return f"the mean of {parts}" if parts else ", ".join(dataset.metrics[edition])
