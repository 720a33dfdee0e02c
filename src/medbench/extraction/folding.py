"""Makes two spellings of one thing equal, and never two things."""

import re
import unicodedata

# NFKC maps the Kangxi radicals to characters, but not the supplement block that PDFs also use.
_RADICALS = str.maketrans(
    "⺎⺏⺐⺒⺓⺠⺩⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻫⻬⻭⻮⻯⻰⻲",
    "兀尣尢巳幺民王虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄斉齐歯齿竜龙亀",
)
_DASHES = str.maketrans("‐‑–−", "----")
_INVISIBLE = str.maketrans("", "", "\u200b\u200c\u200d\u2060\ufeff\u00ad")
_LOOK_ALIKES = _RADICALS | _DASHES | _INVISIBLE

_LOOK_ALIKE = re.compile(f"[{''.join(map(chr, _LOOK_ALIKES))}]")
PLAIN_MARKS = "。、“”‘’《》【】—×±°≤≥→"
"""Folding leaves these as they are, as it does ASCII and common Chinese characters."""
WIDE_MARKS = "，：；（）？"
_NOT_PLAIN = f"[^\x00-\x7f一-鿿{PLAIN_MARKS}]"
# A pattern that opens with a set, and not with a repeat, is searched for several times as fast.
_UNUSUAL = re.compile(f"{_NOT_PLAIN}{_NOT_PLAIN}*")
_NARROWED = tuple((mark, unicodedata.normalize("NFKC", mark)) for mark in WIDE_MARKS)
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SPACE_OUTSIDE_NUMBERS = re.compile(r" (?:(?<!\d )|(?!\d))")
# Not after a letter or a dot: E11.0 is another code than E11.
_DECIMAL = re.compile(r"(?<![a-z\d.])\d+\.\d+(?![\d.])")
_QUOTE_PAIRS = frozenset(['""', "''", "“”", "””", "““", "‘’", "「」", "『』", "``"])


def fold_width(text: str) -> str:
    """Fold width and look-alike characters, keeping case, spaces and line breaks."""
    if text.isascii() or not _UNUSUAL.search(text):
        return text
    # NFKC is slow on Chinese unless it has nothing to change, so what it would change is done first.
    text, unusual = _UNUSUAL.subn(_normalised, narrow_marks(text))
    if not unusual:
        return text
    composed = unicodedata.normalize("NFKC", text)
    return _LOOK_ALIKE.sub(lambda found: found[0].translate(_LOOK_ALIKES), composed)


def narrow_marks(text: str) -> str:
    for wide, narrow in _NARROWED:
        if wide in text:
            text = text.replace(wide, narrow)
    return text


def _normalised(run: re.Match[str]) -> str:
    # NFKC alone would turn 10⁹ into 109.
    return unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(lambda power: f"^{power[0]}", run[0]))


def unquote(text: str) -> str:
    """Remove the quotes and spaces around a text."""
    text = text.strip()
    while len(text) > 1 and text[0] + text[-1] in _QUOTE_PAIRS and text[-1] not in text[1:-1]:
        text = text[1:-1].strip()
    return text


def fold(item: str) -> str:
    """The form in which items are compared."""
    text = fold_width(item)
    if text.isalnum():
        return text.casefold()
    text = " ".join(unquote(text).casefold().split())
    if "." in text:
        text = _DECIMAL.sub(lambda number: number[0].rstrip("0").rstrip("."), text)
    return _SPACE_OUTSIDE_NUMBERS.sub("", text) if " " in text else text
