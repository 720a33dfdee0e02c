"""Finds options that speak of other options, and so cannot be moved. In doubt, it says that they do."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from medbench.extraction.folding import fold_width

_COUNT = r"[一两二三四五\d]"
_ITEM = "[者项个种条]"
# True or false of the options before it, in whatever order they come.
_SUMS_UP = re.compile(
    r"^(?:以上|[上前]面(?![a-z])(?=[都均全的所各几])|上列|所有(?:选项|答案)|[两二三四][者项]"
    r"|[都均全皆][部都]?[不无非是对可正错有]|(?i:all|none|both|neither)\b)"
    r"|以上(?=[都均全皆各所几情选答说])|[有除是非无含括]以上|上述|前述|其[他它余]选项|the above"
)
_BY_PLACE = re.compile(
    rf"(?:^|[除仅有是])(?:[前后]{_COUNT}{_ITEM}(?:$|[都均全皆不正对错可外])|[前后]者(?:$|[正对错]))"
    rf"|^同上|^上一项|(?:^以上|上述|前述|上面|其中)第?[一两二三\d]|第{_COUNT}项"
    r"|^[1-9](?:[和与及、][1-9])+(?:$|项|[都均])"
)
_BEFORE_A_REFERENCE = "非是在同除仅有项案选和与及或加"
_AFTER_A_REFERENCE = (
    "的",
    "都",
    "均",
    "皆",
    "全",
    "两",
    "三",
    "项",
    "选项",
    "外",
    "也",
    "不",
    "非",
    "正确",
    "错",
    "对",
    "加",
    "和",
    "与",
    "或",
)


def stem_names_an_option(stem: str) -> bool:
    return bool(re.search(r"选项 ?[A-I](?![A-Za-z])|(?<![A-Za-z])[A-I] ?选?项", fold_width(stem)))


def free_options(stem: str, texts: Sequence[str]) -> int:
    """How many of the first options can change places while every option keeps its meaning."""
    letters = ascii_uppercase[: len(texts)]
    # Numerals are kept from folding into the letter I, or into the numbers of statements in the stem.
    narrow = [fold_width(re.sub("[Ⅰ-Ⅻ]", "#", text)).strip(" .。") for text in texts]
    has_numbered_statements = bool(re.search(r"[①⑴]|[(（]1[)）]|(?<!\d)1[.、]", stem))
    for text in narrow:
        by_place = _BY_PLACE.search(text)
        if (by_place and not (has_numbered_statements and text[0].isdigit())) or _names_letters(
            text, letters
        ):
            return 0
    return next((at for at, text in enumerate(narrow) if _SUMS_UP.search(text)), len(texts))


def _names_letters(text: str, letters: str) -> bool:
    """Letters of options that stand alone, and are no part of a name such as 维生素A和D or B超."""
    if len(text) == 1:
        return False
    in_order = "".join(f"{letter}?" for letter in letters)
    if re.match(rf"(?=[A-Z]{{2}}){in_order}(?:$|[都均全皆两三])", text):
        return True
    letter = rf"(?<![A-Za-z0-9])[{letters}{letters.lower()}](?![A-Za-z0-9])"
    bare = re.sub(r"[()“”\"'‘’]", "", text)
    for chain in re.finditer(rf"{letter}(?: ?(?:[和与及或加至到、,+&/~-]|and|or)? ?{letter})*", bare):
        before, after = bare[: chain.start()].rstrip()[-1:], bare[chain.end() :].lstrip()
        if len(chain[0]) == 1 and chain[0].islower():
            continue
        if (not before or before in _BEFORE_A_REFERENCE) and (
            not after or after.startswith((*_AFTER_A_REFERENCE, "+"))
        ):
            return True
    return False
