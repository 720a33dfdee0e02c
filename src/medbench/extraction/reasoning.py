"""Separates a reply's answer from the reasoning around it."""

import re
from typing import NamedTuple

_NAMES = "think|thinking|thought|reasoning|seed:think"
_TAG = re.compile(
    rf"<(?:{_NAMES})>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis|\A\s*## Thinking\n"
    rf"|(</(?:{_NAMES})>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    r"|\n## Final Response\n)",
    re.IGNORECASE,
)
_IN_EVERY_TAG = re.compile(r"<.[^>]|\[|◁|##", re.DOTALL)
"""Wrappers and end tokens have it too, and an option such as <A> does not."""
_ANSWER_WRAPPER = re.compile(
    r"<answer>(.*)</answer>|<\|begin_of_solution\|>(.*)<\|end_of_solution\|>", re.DOTALL
)
_END_TOKENS = ("<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|return|>", "<|end|>", "<|user|>", "</s>")


class Visible(NamedTuple):
    text: str
    ends_in_reasoning: bool
    had_reasoning: bool


def without_reasoning(reply: str) -> Visible:
    if not _IN_EVERY_TAG.search(reply):
        return Visible(reply.strip(), False, False)
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _TAG.finditer(reply):
        closes = bool(tag[1])
        if not thinking and closes:
            # Some chat templates write the opening tag themselves, so all before was reasoning.
            # A second closing tag, at the very end of the answer, takes nothing with it.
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
    for token in _END_TOKENS:
        text = text.removesuffix(token).rstrip()
    if wrapped := _ANSWER_WRAPPER.fullmatch(text):
        text = (wrapped[1] or wrapped[2] or "").strip()
    return Visible(text, thinking, position > 0)


def omits_opening_tag(reply: str) -> bool:
    """Reasoning, a closing tag, and then an answer."""
    first = _TAG.search(reply)
    return bool(first and first[1] and reply[: first.start()].strip() and reply[first.end() :].strip())
