"""Patterns that many runs never need. One with a range of Chinese takes milliseconds to compile."""

import re
from typing import cast


def on_demand(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, but put off until the pattern is first used."""
    return cast(re.Pattern[str], _OnDemand(pattern, flags))


class _OnDemand:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(*self._source), name)
        setattr(self, name, found)
        return found
