"""Arguments that several commands share."""

from typing import Annotated

import typer

Suite = Annotated[str, typer.Argument(metavar="SUITE", help="A folder, a zip, one file, or `sample`.")]
Answers = Annotated[
    str, typer.Argument(metavar="ANSWERS", help="A run's folder, a submission zip, or answered files.")
]
Datasets = Annotated[str | None, typer.Option(metavar="A,B", help="Only these datasets.")]
Edition = Annotated[
    str | None, typer.Option(metavar="ID", help="Whose rules to score by. Default: the suite's.")
]
SeveralAnswers = Annotated[
    list[str], typer.Argument(metavar="ANSWERS...", help="Runs' folders, submission zips, or answered files.")
]
TableFile = Annotated[str | None, typer.Option(metavar="FILE", help="Also write the table, as .md or .csv.")]
JudgeName = Annotated[
    str | None,
    typer.Option("--judge", metavar="NAME", help="A model that grades open answers and key points."),
]
JudgeUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Default: JUDGE_BASE_URL. The key comes from JUDGE_API_KEY.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def names(listed: str | None) -> list[str] | None:
    return None if listed is None else listed.replace("，", ",").replace(",", " ").split()
