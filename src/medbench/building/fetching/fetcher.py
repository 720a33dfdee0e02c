"""Adds downloaded files to a suite."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from medbench.building.drafts import Skip, Source
from medbench.building.fetching.credits import add_credits
from medbench.building.fetching.published import PublishedFile
from medbench.building.importing import Imported, import_source
from medbench.building.native import read_native
from medbench.building.suite_folder import SuiteFolder
from medbench.building.tables import read_table
from medbench.catalog import DATASETS


@dataclass(frozen=True)
class Fetched:
    file: PublishedFile
    imported: Imported
    unlicensed_rows: int
    """Left out, because the file's licence does not cover them."""


def add_files(
    downloads: Mapping[PublishedFile, bytes], suite: SuiteFolder, include_unlicensed: bool
) -> list[Fetched]:
    """Everything is read, the suite too, before anything is written."""
    sources = {file: _read(file, data) for file, data in downloads.items()}
    for file in sources:
        suite.rows_of(DATASETS[file.dataset])
    # First, so that no question is ever in a suite without its credit.
    add_credits(suite.path, sources)
    fetched = []
    for file, whole in sources.items():
        source = whole if include_unlicensed else _licensed(whole, file)
        imported = import_source(source, Path(file.name), DATASETS[file.dataset], suite)
        fetched.append(Fetched(file, imported, len(whole.entries) - len(source.entries)))
    return fetched


def _read(file: PublishedFile, data: bytes) -> Source:
    dataset = DATASETS[file.dataset]
    return read_native(data, file.name, dataset) or read_table(data, file.name, dataset, {}, None)


def _licensed(source: Source, file: PublishedFile) -> Source:
    if file.licensed_source is None:
        return source
    entries = [
        one
        for one in source.entries
        if isinstance(one, Skip) or one.other.get("source") == file.licensed_source
    ]
    return replace(source, entries=entries)
