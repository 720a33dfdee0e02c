"""Knows a model's own remarks about its answer: 注：…, 温馨提示：…, 以上是全部结果."""

import re
from functools import lru_cache

_LABEL = (
    "(?:温馨|友情|特别|重要|补充|简要|详细|免责)?(?:注释?|[备附]注|说明|解[释析读]|提示|提醒|声明|[总小]结)"
    "|综上(?:所述)?|总之|(?:需要|值得)(?:注意|说明|指出)的是|notes?|explanation|disclaimer"
)
_OPENING = rf"(?:{_LABEL}|理由|依据|原文) ?[:：]"
_GLOSS = (
    "(?:虽然?|根据|[在从见])?(?:原文|文本?中|句子?中|上下文)|[^()（）]{0,20}?(?:提到|提及|推[断测]|隐含|指的是|属于|作为|视为)"
    "|这里|此处|即|指(?![间端尖甲趾])"
)
_CLOSING = "以上(?:[就便即均]?[是为]|根据|内容|信息|结果)|希望.{0,15}帮助|如[有需].{0,20}请"

# An emoji or a star may come before the label, and a number after it.
_WHOLE_LABEL = re.compile(rf"\W*+(?:{_LABEL}) ?\d?", re.I)
_WHOLE_LINE = re.compile(rf"[(（](?:{_OPENING}|{_CLOSING}|根据对话|注意[:：]).*[)）]。?", re.I)
_IN_BRACKETS = re.compile(rf"[(（](?:{_OPENING}|{_GLOSS})[^()（）]*+[)）]", re.I)
_AFTER_A_VALUE = re.compile(rf"[。，,；;] ?(?:{_OPENING}|{_CLOSING})|。 ?[(（]", re.I)


@lru_cache(maxsize=256)
def is_remark_label(label: str) -> bool:
    return _WHOLE_LABEL.fullmatch(label) is not None


def is_bracketed_remark(line: str) -> bool:
    return _WHOLE_LINE.fullmatch(line) is not None


def without_bracketed_remarks(value: str) -> str:
    return _IN_BRACKETS.sub("", value)


def without_remarks(value: str) -> str:
    """A value without the remarks in brackets within it, or one that follows it on its line."""
    return _AFTER_A_VALUE.split(without_bracketed_remarks(value), maxsplit=1)[0]
