"""Makes a server's words fit for a log: one short line, with no secret in it."""

import json
import re
from collections.abc import Iterable
from itertools import groupby
from urllib.parse import quote

_PIECE = 8
_LONGEST_LINE = 400


class Redactor:
    """Hides any eight characters in a row of a secret, as servers echo keys cut short or escaped."""

    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {
            form
            for secret in secrets
            for form in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1])
            if form
        }
        self._pieces = {form[at : at + _PIECE] for form in forms for at in range(len(form) - _PIECE + 1)}
        # A value such as "1" is hidden only where it stands alone, or no message would stay readable.
        short = sorted((form for form in forms if len(form) < _PIECE), key=len, reverse=True)
        self._short = [re.compile(rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])") for form in short]

    def __call__(self, text: str) -> str:
        text = self._hide_pieces(text[: 10 * _LONGEST_LINE])
        for pattern in self._short:
            text = pattern.sub("***", text)
        line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
        return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "..."

    def _hide_pieces(self, text: str) -> str:
        hidden: set[int] = set()
        for at in range(len(text)):
            if text[at : at + _PIECE] in self._pieces:
                hidden.update(range(at, at + _PIECE))
        runs = groupby(range(len(text)), hidden.__contains__)
        return "".join("***" if secret else "".join(text[at] for at in run) for secret, run in runs)
