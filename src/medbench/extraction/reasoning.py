"""Separates what a model says from its reasoning and its special tokens. What is left is submitted."""

import re
from typing import NamedTuple

_THINK = "think|thinking|thought|reasoning|seed:think"
_OPENS = (
    rf"<(?:{_THINK})>|◁think▷|\[THINK\]|<\|begin_of_thought\|>"
    r"|<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?"  # gpt-oss
    r"|<unused94>(?:thought)?|<\|channel>(?:thought)?"  # MedGemma, Gemma 4
)
_CLOSES = (
    rf"</(?:{_THINK})>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|\n## Final Response\n"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w*)?<\|message\|>|assistantfinal"
    r"|<unused95>|<channel\|>"
)
_ROLE = r"(?:system|user|assistant|model|系统|用户|智能助手|助手)"
_TURN = (
    r"<\|(?:im_(?:start|end)|eo[tms]_id|end_?of_?text|start|end|return|call|observation|system|user|assistant"
    r"|(?:begin|end)ofutterance|start_header_id)\|>"
    r"|<｜(?:end▁of▁sentence|User|Assistant)｜>|<(?:start|end)_of_turn>|<\|turn>|<turn\|>|<eo[asm]>|</s>|\[/?INST\]"
)
_OTHER_TOKEN = r"<\|\w{1,24}\|>|<｜[\w▁]{1,24}｜>|<bos>|\A\s*<s>"
_TOKEN = re.compile(
    rf"(?P<opens>{_OPENS}|\A\s*## Thinking\n)|(?P<closes>{_CLOSES})"
    rf"|(?P<turn>(?:{_TURN})(?P<role>{_ROLE}\b)?)|{_OTHER_TOKEN}",
    re.IGNORECASE,
)
_IN_EVERY_TOKEN = re.compile(r"<.[^>]|<s>|\[[/tTI]|◁|## [TF]|assistantfinal", re.DOTALL)
"""An option such as <A> does not have it."""
_OTHERS_TURN = re.compile(r"system|user|系统|用户|\[INST", re.IGNORECASE)
_OPEN_AT_THE_END = re.compile(rf"(?:{_OPENS})\s*\Z", re.IGNORECASE)
_ANSWER_TAGS = re.compile(r"<answer>(.*)</answer>", re.DOTALL)
_BOX_AFTER_A_SENTENCE = re.compile(r"(?<=[。.!！])(?=<\|begin_of_box\|>)")


class Visible(NamedTuple):
    text: str
    ends_in_reasoning: bool
    had_reasoning: bool
    omits_opening_tag: bool = False
    """Reasoning, a closing tag, and then an answer: the chat template wrote the opening tag."""


def without_reasoning(reply: str) -> Visible:
    """The model's first turn, without its reasoning and special tokens."""
    if not _IN_EVERY_TOKEN.search(reply):
        return Visible(reply.strip(), False, False)
    if "<|begin_of_box|>" in reply:
        # Without its box, GLM's answer must still stand apart.
        reply = _BOX_AFTER_A_SENTENCE.sub("\n", reply)
    kept: list[str] = []
    position = 0
    thinking = had_reasoning = omits_opening_tag = is_others_turn = False
    for token in _TOKEN.finditer(reply):
        if not thinking and not is_others_turn and (piece := reply[position : token.start()]):
            kept.append(piece)
        position = token.end()
        # A second closing tag, at the very end of the answer, takes nothing with it.
        is_stray = had_reasoning and not reply[position : position + 80].strip()
        if token["closes"] and not thinking and not is_stray:
            omits_opening_tag |= not had_reasoning and any(map(str.strip, kept))
            kept.clear()
        if token["opens"] or token["closes"]:
            thinking, had_reasoning, is_others_turn = bool(token["opens"]), True, False
        elif token["turn"] and not thinking:
            if any(map(str.strip, kept)):
                break
            kept.clear()
            is_others_turn = bool(_OTHERS_TURN.search(token[0]))
    else:
        kept.append("" if thinking or is_others_turn else reply[position:])
    text = "".join(kept).strip()
    if wrapped := _ANSWER_TAGS.fullmatch(text):
        text = wrapped[1].strip()
    return Visible(text, thinking, had_reasoning, omits_opening_tag and bool(text))


def tag_left_open(template: str) -> str:
    """The tag with which a chat template opens the reasoning for its model, or ""."""
    tag = _OPEN_AT_THE_END.search(template)
    return tag[0] if tag else ""


def is_known_token(token: str) -> bool:
    """Whether a tokenizer's special token means something here, so that decoding must keep it."""
    return _TOKEN.fullmatch(token) is not None
