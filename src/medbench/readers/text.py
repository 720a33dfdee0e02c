"""Open answers: their tokens, and whether a reply is only a refusal."""

import re
from itertools import chain, cycle

from medbench.readers.folding import fold_width
from medbench.readers.patterns import on_demand

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_LETTER = rf"[^{_HAN}\W_]"
_LONG_TOKEN = on_demand(f"({_LETTER}{_LETTER}+)")
"""Any other character is a token by itself, unless it is a space or `_UNSEEN`."""
_UNASSIGNED = "\ud800-\udfff\U00040000-\U000dffff"
"""No text's tokens hold these, so they can stand in for long tokens."""
_UNSEEN = on_demand(rf"[\x00-\x09\x0b-\x1f\x7f\ufffd{_UNASSIGNED}]")
_WORD = on_demand(rf"[^\W_]|[{_UNASSIGNED}]")
_MARKDOWN_AT_LINE_START = on_demand(
    r"\n[ \t]*(?:(?:```|~~~)[a-z]*[ \t]*$|[-=|:][-=|: \t]{2,}$|(?:(?:#+|>(?=[ \t])|[-+•·](?=[ \t]))[ \t]*)+)",
    re.MULTILINE,
)
_TABLE_ROW = on_demand(r"^[ \t]*\|.*", re.MULTILINE)
# Between digits a star multiplies.
_MARKDOWN_INLINE = on_demand(r"\*(?:(?<!\d\*)|(?!\d))|`|__|~~")

_CLAUSE_END = on_demand(r"[，。,.!！;；\n]+")
_DECLINES = on_demand(
    r"(?:我|助手|模型|^)(?:目前|暂时)?(?:无法|不能|不便|没有能力|没办法)(?:为[你您])?(?:回答|提供|给出|解答)"
    r"|\bi (?:cannot|can't|am unable to|am not able to) (?:answer|provide|give|help)"
)
_COURTESY = on_demand(
    r"抱歉|对不起|[你您]好$|\bai\b|作为.{0,4}(?:ai|人工智能|助手|语言模型)|我(?:只是|不是)|(?:咨询|请教).{0,6}(?:医生|医师|专业)|sorry|consult"
)
_LONGEST_REFUSAL = 120


def tokens(text: str) -> list[str]:
    """Each Chinese character, each run of other letters and digits, each punctuation mark."""
    found: list[str] = []
    for place, piece in enumerate(_pieces(text)):
        found += [piece] if place % 2 else "".join(piece.split())
    return found


def has_word(sequence: str) -> bool:
    """Whether one of `token_sequences` is more than punctuation."""
    return _WORD.search(sequence) is not None


def token_sequences(first: str, second: str) -> tuple[str, str]:
    """The tokens of two texts, a character each, so that strings' own speed serves to compare them."""
    one, other = _pieces(first), _pieces(second)
    codes = cycle(chain(range(0xD800, 0xE000), range(0x40000, 0xE0000)))
    stand_in = dict(zip({*one[1::2], *other[1::2]}, map(chr, codes), strict=False))
    for pieces in (one, other):
        pieces[1::2] = map(stand_in.__getitem__, pieces[1::2])
    return "".join("".join(one).split()), "".join("".join(other).split())


def _pieces(text: str) -> list[str]:
    """The text, folded and without Markdown, in pieces of which every second one is a long token."""
    text = _MARKDOWN_AT_LINE_START.sub("\n", "\n" + fold_width(text).casefold())
    if "|" in text:
        text = _TABLE_ROW.sub(lambda row: row[0].replace("|", " "), text)
    if "*" in text or "`" in text or "_" in text or "~" in text:
        text = _MARKDOWN_INLINE.sub("", text)
    return _LONG_TOKEN.split(_UNSEEN.sub(" ", text))


def is_refusal(reply: str) -> bool:
    """It declines, and says nothing else but apologies and "ask a doctor"."""
    if len(reply) > _LONGEST_REFUSAL:
        return False
    clauses = [clause.strip() for clause in _CLAUSE_END.split(reply.casefold()) if clause.strip()]
    declines = [bool(_DECLINES.search(clause)) for clause in clauses]
    return any(declines) and all(no or _COURTESY.search(c) for no, c in zip(declines, clauses, strict=True))
