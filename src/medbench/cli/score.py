"""medbench score"""

from pathlib import Path
from typing import Annotated

import typer

from medbench.cli import arguments
from medbench.cli.output import print_json, tell


def score(
    suite: arguments.Suite,
    answers: arguments.Answers,
    edition: arguments.Edition = None,
    datasets: arguments.Datasets = None,
    as_json: arguments.AsJson = False,
    details: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a JSON line per row: outcome, what was read, why."),
    ] = None,
) -> None:
    """Score answers against a labelled suite."""
    from medbench.reports.details import write_details
    from medbench.reports.scores import scores_text
    from medbench.scoring import scorer

    scores = scorer.score(suite, answers, edition=edition, datasets=arguments.names(datasets))
    if details:
        write_details(details, scores.verdicts, inputs=[suite, answers])
    for warning in scores.warnings:
        tell("warning", warning)
    if as_json:
        print_json(scores.to_dict())
    else:
        print(scores_text(scores))
