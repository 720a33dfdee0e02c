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

_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SPACE_OUTSIDE_NUMBERS = re.compile(r"(?<!\d) | (?!\d)")
# Not after a letter or a dot: E11.0 is another code than E11.
_DECIMAL = re.compile(r"(?<![a-z\d.])\d+\.\d+(?![\d.])")
_QUOTE_PAIRS = frozenset(['""', "''", "“”", "””", "““", "‘’", "「」", "『』", "``"])


def fold_width(text: str) -> str:
    """Fold width and look-alike characters, keeping case, spaces and line breaks."""
    # NFKC alone would turn 10⁹ into 109.
    marked = _SUPERSCRIPT.sub(r"^\g<0>", text)
    return unicodedata.normalize("NFKC", marked).translate(_LOOK_ALIKES)


def unquote(text: str) -> str:
    """Remove the quotes and spaces around a text."""
    text = text.strip()
    while len(text) > 1 and text[0] + text[-1] in _QUOTE_PAIRS and text[-1] not in text[1:-1]:
        text = text[1:-1].strip()
    return text


def fold(item: str) -> str:
    """The form in which items are compared."""
    spaced = " ".join(unquote(fold_width(item)).casefold().split())
    plain_numbers = _DECIMAL.sub(lambda number: number[0].rstrip("0").rstrip("."), spaced)
    return _SPACE_OUTSIDE_NUMBERS.sub("", plain_numbers)
