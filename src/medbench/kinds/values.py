"""Takes the quotes and separators off the values that follow a label."""

import re

from medbench.extraction.literals import parse_literal, strings_in
from medbench.extraction.markup import is_none, split_outside_brackets
from medbench.extraction.patterns import on_demand
from medbench.extraction.remarks import without_remarks

_QUOTES = '"“”'
_SEPARATORS = " \t\u3000。，,；;、|"
_ADJACENT_QUOTES = re.compile("” *+“")
_NUMBERING = re.compile(r"(?<![^\s，,；;、])\d{1,2}[.)）](?!\d)")
_COMMA = re.compile("[,，] ?")
_COMMA_IN_A_NUMBER = re.compile(r",(?<=\d,)(?=\d)")
_NONE = (
    r"(?:[^，,]{1,3}[中里]|句子|原文|[本该]句)?[均并暂]?"
    r"(?:(?:无|未|没有)(?:[^，,]{0,8}实体|(?:明确|直接)?(?:提及|提到|涉及)[^，,]{0,12})|不涉及[^，,]{0,12}"
    r"|(?:无|没有|未见|(?:未|没有)(?:[发出]现|找到|包含)|不存在|不包?含)(?:(?:相关|[此该]类)[^，,]{0,6})?"
    r"|无法(?:确定|判断|识别)|此处[留为]空|不适用)"
    r"|n/a|(?:none|not) (?:mentioned|found|applicable|specified)(?: in the \w+)?\.?|none"
)
_REASON = (
    "不过|但|虽|因为|由于|[文句本题]中|句子|原文|文本|[提谈说][到及]|涉及|只|仅|是|属于|不算|并非"
    "|though|but |only |not? "
)
_EXPLAINED_NONE = on_demand(
    rf"[(（]?(?:{_NONE})(?:[)）]| ?[(（][^()（）]*+[)）]| ?[，,；;—-]++(?=[^，,]*(?:{_REASON})).+)?", re.I
)
# Brackets and dashes also occur within entities, so the opening words must show a gloss.
_GLOSSES = "一[种类]|用[于来以]|患者|表示|[文句]中|原文|mentioned|used "
_GLOSS = on_demand(
    rf"[(（【](?:{_GLOSSES})[^()（）【】]*+[)）】]|(?:——| [-–—] )(?:{_GLOSSES}|即|属于)[^，,、；;。]*+"
)


def bare_value(text: str) -> str:
    """A value without the full stop, the remark and the quotes, paired or stray, around it."""
    if (word := text.rstrip(_SEPARATORS)).isalnum() or not word:
        return word
    text = _GLOSS.sub("", without_remarks(text)).strip(_SEPARATORS)
    inner = text.strip(_QUOTES + _SEPARATORS)
    if not any(quote in inner for quote in _QUOTES):
        return inner[1:-1] if len(inner) > 1 and inner[0] + inner[-1] in ("''", "‘’") else inner
    # In “抗链球菌“O”” the outer quotes enclose the rest; in “a”、“b” they do not.
    first_inner = next(character for character in text[1:] if character in _QUOTES) if text[0] == "“" else ""
    return text[1:-1] if first_inner == "“" and text[-1] == "”" else text


def split_values(text: str) -> list[str]:
    """The values of a list: split at commas, or at 、 where there are none, and never inside brackets."""
    if not text:
        return []
    text = bare_value(_ADJACENT_QUOTES.sub("”、“", text))
    if _EXPLAINED_NONE.fullmatch(text):
        return []
    if all(map(str.isalnum, words := _COMMA.split(text))) and not _COMMA_IN_A_NUMBER.search(text):
        return without_none(words)
    if isinstance(literal := parse_literal(text), list) and text.endswith("]"):
        return without_none(strings_in(literal))
    if text.startswith("1") and _NUMBERING.match(text):
        text = _NUMBERING.sub("，", text)
    masked = _COMMA_IN_A_NUMBER.sub("0", text)
    for between_quotes in ("”、“", '"、"'):
        masked = masked.replace(between_quotes, between_quotes.replace("、", ","))
    pieces = split_outside_brackets(masked, ",，;；\n")
    if len(pieces) == 1:
        pieces = split_outside_brackets(masked, "、")
    values, start = [], 0
    for piece in pieces:
        values.append(bare_value(text[start : start + len(piece)]))
        start += len(piece) + 1
    return without_none(values)


def without_none(values: list[str]) -> list[str]:
    """Nothing if all the values say "none". Among others, 无 or 不详 is a value of its own."""
    return [] if all(map(_says_none, values)) else list(filter(None, values))


def _says_none(value: str) -> bool:
    return is_none(value) or _EXPLAINED_NONE.fullmatch(value) is not None


def members(value: object, exact: bool) -> list[str]:
    """The values under one key. A list's members are never split; nor is anything that is exact."""
    if exact:
        return strings_in(value)
    if isinstance(value, str):
        return split_values(value)
    listed = strings_in(value)
    # In a list, where [] says "none", a dash is a negative result.
    return listed if "-" in listed else without_none(listed)


def stated_rows(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """A sheet's rows, less those that only say "none"."""
    return [row for row in rows if without_none(list(row.values()))]
