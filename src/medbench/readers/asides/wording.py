"""The wording of a prompt and of a reply without their layout, which an echo seldom keeps."""

import re
from functools import lru_cache

from medbench.readers.residue import without_residue

_LAYOUT = re.compile(r"\\n|[\s*#`]")
_LINE_BREAK = re.compile(r"\n|\\n")
_NARROW = str.maketrans("：，；（）", ":,;()")


def squeeze(text: str) -> str:
    return _LAYOUT.sub("", text).translate(_NARROW)


def places_in(text: str) -> list[int]:
    """Where each character of `squeeze(text)` stands in the text."""
    spaced = _LAYOUT.sub(lambda layout: " " * len(layout[0]), text)
    return [place for place, character in enumerate(spaced) if character != " "]


@lru_cache(maxsize=16)
def written_lines(prompt: str) -> tuple[str, ...]:
    """A reply loses its residue, such as &lt;, before it is read, so the prompt must too."""
    return tuple(_LINE_BREAK.split(without_residue(prompt)))


@lru_cache(maxsize=16)
def squeezed_lines(prompt: str) -> tuple[str, ...]:
    return tuple(filter(None, map(squeeze, written_lines(prompt))))
