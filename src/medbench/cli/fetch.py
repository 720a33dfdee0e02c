"""medbench fetch"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from medbench.cli.output import tell
from medbench.reports.table import ReportTable, aligned, one_line

if TYPE_CHECKING:
    from medbench.building.fetching.fetcher import Fetched
    from medbench.building.fetching.published import PublishedFile

_FLAG = "--include-unlicensed"


def fetch(
    out: Annotated[Path, Option(metavar="SUITE", help="The suite's folder, new or to add to.")],
    mirror: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="Takes the place of https://raw.githubusercontent.com: files are asked for at "
            "URL/OWNER/REPOSITORY/COMMIT/PATH.",
        ),
    ] = None,
    include_unlicensed: Annotated[
        bool, Option(_FLAG, help="Also take questions whose authors state no licence for them.")
    ] = False,
) -> None:
    """Download a labelled suite of public data."""
    from medbench.building.fetching import published
    from medbench.building.fetching.download import base_url
    from medbench.building.fetching.fetcher import add_files
    from medbench.building.suite_folder import SuiteFolder

    suite, base = SuiteFolder(out), base_url(mirror)
    files = [file for file in published.FILES if include_unlicensed or file.repository.licence]
    downloads = {file: _obtain(file, base, f"{at}/{len(files)}") for at, file in enumerate(files, 1)}
    fetched = add_files(downloads, suite, include_unlicensed)
    _print_fetched(fetched, out)
    _print_missing(fetched, out)


def _obtain(file: "PublishedFile", base: str, count: str) -> bytes:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    from medbench.building.fetching.download import cached, download

    data = cached(file)
    action = "downloading" if data is None else "cached"
    tell(action, f"{count} {file.repository.name} {file.name} ({file.size / 1000:,.0f} kB)")
    if data is not None:
        return data
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(file.name, total=file.size)
        return download(file, base, lambda size: bar.advance(task, size))


def _print_fetched(fetched: Sequence["Fetched"], out: Path) -> None:
    from medbench.building.suite_folder import CREDITS

    table = ReportTable(["Dataset", "Questions", "New", "Stand-in", "By", "Licence"], [])
    for one in fetched:
        file, imported = one.file, one.imported
        for skip in imported.skips:
            tell("skipped", f"{file.name}: {imported.source.unit} {skip.place}: {skip.reason}")
        if imported.changed:
            tell(
                "warning", f"{file.dataset}: {imported.changed:,} answers were set back to the published ones"
            )
        stand_in = "yes" if file.is_stand_in else "no"
        table.rows.append(
            [file.dataset, imported.kept, imported.added, stand_in, file.repository.name, file.terms]
        )
    print(aligned(table), end="\n\n")
    print("A stand-in has other questions for the same task, so its score is not comparable with MedBench's.")
    print(one_line(f"Credits and licences are in {out / CREDITS}."))


def _print_missing(fetched: Sequence["Fetched"], out: Path) -> None:
    from medbench.building.fetching.published import CBLUE_DATASETS, FILES
    from medbench.catalog import datasets_of
    from medbench.suites.containers import open_container
    from medbench.suites.layouts import dataset_files

    held = dataset_files(open_container(out))
    missing = [one.name for one in datasets_of("v1") if one.name not in held]
    unlicensed = [file.dataset for file in FILES if file.dataset in missing]
    parts = [f"{one.unlicensed_rows:,} more for {one.file.dataset}" for one in fetched if one.unlicensed_rows]
    if unlicensed or parts:
        print(f"Left out, as no licence is stated ({_FLAG} takes them): {', '.join(unlicensed + parts)}.")
    if cblue := [name for name in CBLUE_DATASETS if name in missing]:
        print(f"Missing, from CBLUE: {', '.join(cblue)}. Download them with a Tianchi account, then:")
        print(one_line(f"  medbench import {cblue[0]}_dev.json --dataset {cblue[0]} --out {out}"))
    if rest := [name for name in missing if name not in (*unlicensed, *cblue)]:
        print(f"Missing, with no public source: {', '.join(rest)}. `medbench import` takes your own table.")
