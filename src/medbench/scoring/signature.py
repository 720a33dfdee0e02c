"""The line that says whether two scores can be compared."""

import hashlib
import json

from medbench.asking.identity import stored_settings
from medbench.judging.requests import RUBRIC_DIGEST
from medbench.models.base import Settings
from medbench.scoring.rollup import by_dataset
from medbench.scoring.scope import Scope

SCORER_VERSION = 1
"""Raise it with any change that can move a score."""


def signature(scope: Scope) -> str:
    marks = [(file.name, file.gold_mark) for file, _ in scope.scored]
    parts = {
        "scorer": SCORER_VERSION,
        "edition": scope.edition,
        "suite": hashlib.sha256(json.dumps(marks).encode()).hexdigest()[:12],
        "datasets": len(by_dataset(file.name for file, _ in scope.scored)),
        "bertscore": scope.bert and scope.bert.MODEL,
        "judge": scope.judge and scope.judge.model,
        "judge-settings": scope.judge and _digest_of(scope.judge.settings),
        "rubric": scope.judge and RUBRIC_DIGEST,
        "without": ",".join(scope.unavailable),
    }
    return "|".join(["medbench", *(f"{name}:{value}" for name, value in parts.items() if value)])


def _digest_of(settings: Settings) -> str | None:
    """None for the defaults."""
    if settings == Settings():
        return None
    return hashlib.sha256(json.dumps(stored_settings(settings), sort_keys=True).encode()).hexdigest()[:8]
