"""Separates a reply's answer from the reasoning around it."""

import re
from typing import NamedTuple

_TAG = re.compile(
    r"<(/?)(?:think|thinking|thought|reasoning|seed:think)>|◁(/?)think▷|\[(/?)THINK\]", re.IGNORECASE
)
_ANSWER_WRAPPER = re.compile(r"<answer>(.*)</answer>", re.DOTALL)


class Visible(NamedTuple):
    text: str
    ends_in_reasoning: bool
    had_reasoning: bool


def without_reasoning(reply: str) -> Visible:
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _TAG.finditer(reply):
        closes = any(tag.groups())
        if not thinking and closes:
            # Some chat templates write the opening tag themselves, so all before was reasoning.
            # A stray closing tag at the very end of an answer takes nothing with it.
            if position and not reply[tag.end() : tag.end() + 80].strip():
                kept.append(reply[position : tag.start()])
            else:
                kept.clear()
        elif not thinking:
            kept.append(reply[position : tag.start()])
        position, thinking = tag.end(), not closes
    if not thinking:
        kept.append(reply[position:])
    text = "".join(kept).strip()
    if wrapped := _ANSWER_WRAPPER.fullmatch(text):
        text = wrapped[1].strip()
    return Visible(text, thinking, position > 0)


def omits_opening_tag(reply: str) -> bool:
    first = _TAG.search(reply)
    return first is not None and any(first.groups())
