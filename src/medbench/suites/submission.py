"""The zip that the platform takes."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from medbench.catalog import Layout
from medbench.suites.atomic import replacing
from medbench.suites.records import encode_record
from medbench.suites.rows import Row
from medbench.suites.suite import Suite

_READABLE_FILE = 0o100644 << 16


def submission_name(suite: Suite) -> str:
    return f"{suite.layout.folder}.zip"


def entry_name(layout: Layout, dataset: str) -> str:
    return f"{layout.folder}/{dataset}{layout.suffix}"


def answered_line(row: Row, answer: str) -> bytes:
    return encode_record({**row.fields, "answer": answer})


def write_submission(path: Path, suite: Suite, answer_of: Callable[[str, int], str]) -> None:
    """The suite's rows in order, every key kept, with `answer_of(dataset, row from 1)` as the answer."""

    def lines_of(dataset: str) -> Iterator[bytes]:
        for number, row in enumerate(suite.files[dataset].rows, 1):
            yield answered_line(row, answer_of(dataset, number))

    with replacing(path) as target:
        write_zip(target, suite.layout, suite.files, lines_of)


def write_zip(
    target: BinaryIO, layout: Layout, datasets: Iterable[str], lines_of: Callable[[str], Iterable[bytes]]
) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        archive.mkdir(layout.folder, 0o755)
        for dataset in datasets:
            # ZipInfo's fixed date makes the same answers give the same bytes.
            entry = zipfile.ZipInfo(entry_name(layout, dataset))
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, _READABLE_FILE
            with archive.open(entry, "w") as packed:
                packed.writelines(lines_of(dataset))
