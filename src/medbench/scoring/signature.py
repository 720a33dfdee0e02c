"""The line that says whether two scores can be compared."""

import hashlib
import json

from medbench.scoring.scope import Scope

SCORER_VERSION = 1
"""Raise it with any change that can move a score."""


def signature(scope: Scope) -> str:
    rows = sorted(
        hashlib.sha256(
            json.dumps([file.name, row.digest, row.id, row.answer, row.points], sort_keys=True).encode()
        ).digest()
        for file, _ in scope.scored
        for row in file.rows
    )
    suite = hashlib.sha256(b"".join(rows)).hexdigest()[:12]
    return (
        f"medbench|scorer:{SCORER_VERSION}|edition:{scope.edition}|suite:{suite}|datasets:{len(scope.scored)}"
    )
