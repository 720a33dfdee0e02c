"""medbench build"""

from typing import Annotated

from typer import Option

from medbench.cli import arguments
from medbench.cli.output import tell
from medbench.reports.table import ReportTable, aligned


def build(
    suite: arguments.Suite,
    out: Annotated[str, Option(metavar="DIR", help="Gets the suites DIR/questions and DIR/key.")],
    seed: Annotated[int, Option(metavar="N", help="The same seed builds the same test.")],
    sample: Annotated[int | None, Option(metavar="N", help="At most N questions of each dataset.")] = None,
    stratify: Annotated[
        str | None, Option(metavar="FIELD", help="Keep each value's share in the sample, such as department.")
    ] = None,
) -> None:
    """Make a test from a labelled suite: questions to hand out, and a key to keep."""
    from medbench.building import builder
    from medbench.building.suite_folder import CREDITS
    from medbench.suites.suite import load_suite, user_path

    folder = user_path(out)
    variants = builder.build(load_suite(suite), folder, seed, sample, stratify)
    table = ReportTable(["Dataset", "Questions", "Rows", "Options"], [])
    for one in variants:
        orderings = "; ".join(f"{count:,} {ordering}" for ordering, count in one.orderings.most_common())
        table.rows.append([one.file.name, one.questions, len(one.rows), orderings])
    if foreign := sum(one.foreign_instructions for one in variants):
        tell(
            "note", f"{foreign:,} questions have an instruction of their own, so only a lead-in to it varies"
        )
    if (folder / builder.KEY / CREDITS).exists():
        tell(
            "note",
            f"the sources' licences and credits are in {folder / builder.KEY / CREDITS}; their terms apply",
        )
    print(aligned(table))
    print(
        f"\nHand out {folder / builder.QUESTIONS}. Keep {folder / builder.KEY}, and score answers against it."
    )
