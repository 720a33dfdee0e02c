"""A labelled suite's folder, as something to add to."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from medbench.catalog import LAYOUTS, Dataset, Layout
from medbench.errors import InputError
from medbench.suites.atomic import replacing, write_file
from medbench.suites.containers import Member, open_container
from medbench.suites.layouts import dataset_files, holds_rows
from medbench.suites.records import encode_record
from medbench.suites.run_format import is_run_folder
from medbench.suites.suite import SUITE_FILE, SUITE_FORMAT, read_questions

CREDITS = "SOURCES.md"


class SuiteFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: is a file; --out names a suite's folder")
        if is_run_folder(path):
            raise InputError(f"{path}: is a run's folder; --out names a suite's folder")
        self.path = path
        self.layout = LAYOUTS["MedBench"]

    def rows_of(self, dataset: Dataset) -> list[dict[str, Any]]:
        member = self._member(dataset)
        if member is None:
            return []
        file = read_questions(dataset.name, member)
        if not file.is_labelled:
            raise InputError(f"{member.where}: has questions without gold; import into a folder of its own")
        return [row.fields for row in file.rows]

    def write(self, dataset: Dataset, rows: Iterable[dict[str, Any]]) -> Path:
        member = self._member(dataset)
        path = self.path / member.path if member else dataset_path(self.path, self.layout, dataset.name)
        write_rows(path, rows)
        if not (self.path / SUITE_FILE).exists():
            write_file(self.path / SUITE_FILE, f"format = {SUITE_FORMAT}\n".encode())
        return path

    def ensure_apart(self, source: Path) -> None:
        if holds_rows(source) and source.resolve().is_relative_to(self.path.resolve()):
            raise InputError(
                f"{source}: lies in {self.path}, where it would be taken for a dataset; choose another --out"
            )

    def _member(self, dataset: Dataset) -> Member | None:
        if not self.path.exists():
            return None
        container = open_container(self.path)
        has_rows = any(holds_rows(member.path) for member in container.members)
        return dataset_files(container).get(dataset.name) if has_rows else None


def dataset_path(root: Path, layout: Layout, name: str) -> Path:
    """Where the platform's download has this dataset."""
    folder = root / layout.folder
    return (folder / name if layout.has_dataset_folders else folder) / f"{name}{layout.suffix}"


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as file:
        file.writelines(map(encode_record, rows))
