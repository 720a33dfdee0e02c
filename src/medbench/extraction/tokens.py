"""The tokens of an open answer."""

import re
from collections.abc import Iterable
from itertools import chain, cycle

from rapidfuzz.distance import LCSseq

from medbench.extraction.folding import PLAIN_MARKS, WIDE_MARKS, fold_width, narrow_marks
from medbench.extraction.patterns import on_demand

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_LETTER = rf"[^{_HAN}\W_]"
_LONG_TOKEN = on_demand(f"({_LETTER}{_LETTER}+)")
"""Any other character is a token by itself, unless it is a space or `_UNSEEN`."""
_BARE = rf"\n !-)+-@\[-^a-{{}}一-鿿{PLAIN_MARKS}{WIDE_MARKS}"
_PLAIN = on_demand(f"[{_BARE}]*+([{_BARE}A-Z|*`_~]++)?")
"""A plain text can skip most of the folding. The group starts at its first capital or inline Markdown."""
_ASCII_LONG_TOKEN = on_demand("([0-9A-Za-z][0-9A-Za-z]++)")
_UNASSIGNED = "\ud800-\udfff\U00040000-\U000dffff"
"""No text's tokens hold these, so they can take the place of long tokens."""
_SURROGATES = "".join(map(chr, range(0xD800, 0xE000)))
_UNSEEN = on_demand(rf"[\x00-\x09\x0b-\x1f\x7f\x85\u1680\u2028\u2029\ufffd{_UNASSIGNED}]")
"""With the spaces that folding leaves, so that only the plain space and the line feed remain."""
_WORD = on_demand(rf"[^\W_]|[{_UNASSIGNED}]")
_MARKDOWN_AT_LINE_START = on_demand(
    r"\n[ \t]*(?:(?:```|~~~)[a-z]*[ \t]*$|[-=|:][-=|: \t]{2,}$|(?:(?:#+|>(?=[ \t])|[-+•·](?=[ \t]))[ \t]*)+)",
    re.MULTILINE,
)
_MAY_OPEN_WITH_MARKDOWN = on_demand(r"\n[-=|:`~#>+•· \t]")
_TABLE_ROW = on_demand(r"^[ \t]*\|.*", re.MULTILINE)
# Between digits a star multiplies.
_STAR = r"\*(?:(?<!\d\*)|(?!\d))"
_STARS = on_demand(_STAR)
_MARKDOWN_INLINE = on_demand(f"{_STAR}|`|__|~~")


def tokens(text: str) -> list[str]:
    """Each Chinese character, each run of other letters and digits, each punctuation mark."""
    found: list[str] = []
    for place, piece in enumerate(_pieces(text)):
        found += [piece] if place % 2 else "".join(piece.split())
    return found


def similarity(ours: str, theirs: str) -> float:
    """ROUGE-L's F1 of two `token_sequences`. Punctuation alone has none, unless it is the reference."""
    if ours == theirs:
        return 1.0
    return 2 * LCSseq.similarity(ours, theirs) / (len(ours) + len(theirs)) if _WORD.search(ours) else 0.0


def token_sequences(first: str, second: str) -> tuple[str, str]:
    """The tokens of two texts, a character each, so that strings' own speed serves to compare them."""
    one, other = _pieces(first), _pieces(second)
    if long := one[1::2] + other[1::2]:
        codes = _SURROGATES if len(long) <= len(_SURROGATES) else _many_codes()
        code_of = dict(zip(set(long), codes, strict=False)).__getitem__
        one[1::2], other[1::2] = map(code_of, one[1::2]), map(code_of, other[1::2])
    return _solid(one), _solid(other)


def _many_codes() -> Iterable[str]:
    return cycle(chain(_SURROGATES, map(chr, range(0x40000, 0xE0000))))


def _solid(pieces: list[str]) -> str:
    return "".join(pieces).replace("\n", "").replace(" ", "")


def _pieces(text: str) -> list[str]:
    """The text, folded and without Markdown, in pieces of which every second one is a long token."""
    if plain := _PLAIN.fullmatch(text):
        text = narrow_marks(text)
        text = _without_markdown(text.lower()) if plain[1] else _without_line_marks(text)
        return _ASCII_LONG_TOKEN.split(text)
    return _LONG_TOKEN.split(_UNSEEN.sub(" ", _without_markdown(fold_width(text).casefold())))


def _without_line_marks(text: str) -> str:
    text = "\n" + text
    return _MARKDOWN_AT_LINE_START.sub("\n", text) if _MAY_OPEN_WITH_MARKDOWN.search(text) else text


def _without_markdown(text: str) -> str:
    text = _without_line_marks(text)
    if "|" in text:
        text = _TABLE_ROW.sub(lambda row: row[0].replace("|", " "), text)
    if "`" in text or "_" in text or "~" in text:
        return _MARKDOWN_INLINE.sub("", text)
    return _STARS.sub("", text) if "*" in text else text
