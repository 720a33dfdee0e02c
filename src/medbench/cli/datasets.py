"""medbench datasets"""


def datasets() -> None:
    """List the datasets, with their tasks, dimensions and metrics."""
    from medbench.reports.catalog import catalog_table
    from medbench.reports.table import aligned

    print(aligned(catalog_table("v1")))
