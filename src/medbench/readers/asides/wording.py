"""The wording of a prompt and of a reply without their layout, which an echo seldom keeps."""

import re
from functools import lru_cache

from medbench.readers.residue import without_residue

SHARED_LINES = 512
"""How many lines of prompts are remembered: a dataset's rows share their instruction and examples."""

_LAYOUT = re.compile(r"\\n|[\s*#`]")
_SQUEEZED = (*zip("：，；（）", ":,;()", strict=True), ("*", ""), ("#", ""), ("`", ""))


def squeeze(text: str) -> str:
    """Without what `_LAYOUT` matches, and with narrow punctuation."""
    text = "".join(text.replace("\\n", "").split())
    for written, squeezed in _SQUEEZED:
        if written in text:
            text = text.replace(written, squeezed)
    return text


def places_in(text: str) -> list[int]:
    """Where each character of `squeeze(text)` stands in the text."""
    spaced = _LAYOUT.sub(lambda layout: " " * len(layout[0]), text)
    return [place for place, character in enumerate(spaced) if character != " "]


@lru_cache(maxsize=16)
def written_lines(prompt: str) -> tuple[str, ...]:
    """A reply loses its residue, such as &lt;, before it is read, so the prompt must too."""
    return tuple(without_residue(prompt).replace("\\n", "\n").split("\n"))


@lru_cache(maxsize=16)
def squeezed_lines(prompt: str) -> tuple[str, ...]:
    return tuple(filter(None, map(squeezed_line, written_lines(prompt))))


@lru_cache(maxsize=SHARED_LINES)
def squeezed_line(line: str) -> str:
    return squeeze(line)
