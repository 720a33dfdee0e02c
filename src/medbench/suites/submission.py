"""The zip that the platform takes."""

import zipfile
from collections.abc import Callable
from pathlib import Path

from medbench.suites.atomic import replacing
from medbench.suites.records import encode_record
from medbench.suites.suite import Suite

_READABLE_FILE = 0o100644 << 16


def submission_name(suite: Suite) -> str:
    return f"{suite.layout.folder}.zip"


def write_submission(path: Path, suite: Suite, answer_of: Callable[[str, int], str]) -> None:
    """The suite's rows in order, every key kept, with `answer_of(dataset, row from 1)` as the answer."""
    layout = suite.layout
    with replacing(path) as target, zipfile.ZipFile(target, "w") as archive:
        archive.mkdir(layout.folder, 0o755)
        for name, file in suite.files.items():
            # ZipInfo's fixed date makes the same answers give the same bytes.
            entry = zipfile.ZipInfo(f"{layout.folder}/{name}{layout.suffix}")
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, _READABLE_FILE
            with archive.open(entry, "w") as packed:
                packed.writelines(
                    encode_record({**row.fields, "answer": answer_of(name, number)})
                    for number, row in enumerate(file.rows, 1)
                )
