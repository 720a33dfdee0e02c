"""What an import read, kept and skipped."""

from pathlib import Path

from medbench.building.importing import Imported
from medbench.cli.output import tell
from medbench.reports.table import one_line


def print_imported(file: Path, result: Imported) -> None:
    source = result.source
    for note in source.notes:
        tell("note", note)
    for skip in result.skips:
        tell("skipped", f"{file}: {source.unit} {skip.place}: {skip.reason}")
    for warning in result.warnings:
        tell("warning", f"{file}: {warning}")
    changed = f", {result.changed:,} with a changed answer" if result.changed else ""
    counts = f"{len(source.entries):,} read, {result.kept:,} kept, {len(result.skips):,} skipped"
    for line in (
        f"{file} ({source.format}): {counts}",
        f"{result.dataset} has {result.total:,} questions ({result.added:,} new{changed}) in {result.path}",
    ):
        print(one_line(line))
