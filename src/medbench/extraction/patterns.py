"""Patterns that many runs never need. One with a range of Chinese takes milliseconds to compile.

No pattern in this package has a possessive group, `(?:…)*` with a `+` after it: Python before 3.11.5, as in
Debian 12, matches those wrongly. An atomic group around the repeat does the same job.
"""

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
