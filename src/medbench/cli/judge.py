"""The judge of the commands that score."""

from collections.abc import Iterable

import typer

from medbench.errors import InputError
from medbench.graders.judge import NO_REPLY, Judge
from medbench.models.choice import Endpoint
from medbench.scoring.results import Scores


def judge_of(name: str | None, base_url: str | None) -> Judge | None:
    if name is None and base_url is not None:
        raise InputError("--judge-base-url needs --judge, the model's name")
    return None if name is None else Judge(name, Endpoint(base_url=base_url))


def exit_if_rows_remain(models: Iterable[Scores]) -> None:
    if any(verdict.unjudged == NO_REPLY for scores in models for verdict in scores.verdicts):
        raise typer.Exit(1)
