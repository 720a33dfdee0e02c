"""Checks an upload as `medbench check` does. It is never shown the key, so it cannot give it away."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from medbench.checking.checker import check_answers
from medbench.errors import InputError
from medbench.reports.table import one_line
from medbench.suites.answers import load_answers
from medbench.suites.containers import open_container
from medbench.suites.limits import MB
from medbench.suites.suite import Suite, load_suite

_MOST_REASONS, _LONGEST_REASON = 50, 500


@dataclass(frozen=True)
class Findings:
    errors: list[str]
    warnings: list[str]


def check_upload(questions: Path, upload: Path, most_unpacked_bytes: int) -> Findings:
    def shown(reasons: list[str]) -> list[str]:
        for folder in (upload.parent, questions.parent):
            reasons = [reason.replace(f"{folder}{os.sep}", "") for reason in reasons]
        rest = [f"and {len(reasons) - _MOST_REASONS:,} more"] if len(reasons) > _MOST_REASONS else []
        return [_printable(reason) for reason in reasons[:_MOST_REASONS]] + rest

    suite = _questions(questions)
    try:
        if sum(member.size for member in open_container(upload).members) > most_unpacked_bytes:
            raise InputError(f"{upload}: unpacks to over the limit of {most_unpacked_bytes / MB:,g} MB")
        problems = check_answers(suite, load_answers(upload, suite)).problems
    except InputError as error:
        return Findings(shown([str(error)]), [])
    return Findings(
        shown([str(one) for one in problems if one.level == "error"]),
        shown([str(one) for one in problems if one.level == "warning"]),
    )


@lru_cache(maxsize=4)
def _questions(folder: Path) -> Suite:
    """A board's folder never changes."""
    return load_suite(folder)


def _printable(reason: str) -> str:
    return one_line(reason[:_LONGEST_REASON]).encode(errors="replace").decode()
