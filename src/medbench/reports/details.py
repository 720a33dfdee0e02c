"""The file of verdicts, a JSON line for each row."""

from collections.abc import Iterable
from pathlib import Path

from medbench.scoring.results import Verdict
from medbench.suites.atomic import replacing
from medbench.suites.records import encode_record


def write_details(path: Path, verdicts: Iterable[Verdict]) -> None:
    with replacing(path) as file:
        for verdict in verdicts:
            file.write(encode_record({name: getattr(verdict, name) for name in Verdict.__slots__}))
