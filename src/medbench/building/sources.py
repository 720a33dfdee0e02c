"""Recognises a source file's format from its content."""

from collections.abc import Mapping
from pathlib import Path

from medbench.building.drafts import Source
from medbench.building.native import read_native
from medbench.building.tables import read_table
from medbench.catalog import Dataset
from medbench.errors import InputError
from medbench.suites.containers import file_member


def read_source(
    path: Path, dataset: Dataset, columns: Mapping[str, str] | None = None, sheet: str | None = None
) -> Source:
    """A published format if it is one, unless the user has said which column is which."""
    if not path.is_file():
        raise InputError(
            f"{path}: {'is a folder; import one file at a time' if path.is_dir() else 'no such file'}"
        )
    data = file_member(path).read()
    native = None if columns else read_native(data, str(path), dataset)
    return native or read_table(data, str(path), dataset, columns or {}, sheet)
