"""Keeps a result from being written over, or among, the files that it was made from."""

from collections.abc import Iterable
from pathlib import Path

from medbench.catalog import LAYOUTS
from medbench.errors import InputError
from medbench.suites.containers import RUN_MANIFEST
from medbench.suites.layouts import holds_rows
from medbench.suites.run_format import JOURNAL, is_run_folder
from medbench.suites.suite import SUITE_FILE, StrPath, locate

_RUN_FILES = {RUN_MANIFEST, JOURNAL, *(f"{folder}.zip" for folder in LAYOUTS)}


def ensure_not_input(output: Path, inputs: Iterable[StrPath]) -> None:
    target = output.resolve()
    if target.is_dir():
        raise InputError(f"{output}: is a folder; name a file")
    sources = [locate(source).resolve() for source in inputs]
    if target in sources or (is_run_folder(target.parent) and target.name in _RUN_FILES):
        raise InputError(f"{output}: holds questions or replies, and is not overwritten; name another file")
    among_rows = any(target.is_relative_to(source) and not is_run_folder(source) for source in sources)
    if among_rows and not is_run_folder(target.parent) and (holds_rows(target) or target.name == SUITE_FILE):
        raise InputError(f"{output}: would be taken for a file of questions or answers; write it elsewhere")
