"""Puts a question's options in other orders, with the gold relabelled."""

import re
from collections.abc import Sequence
from enum import StrEnum
from random import Random
from string import ascii_uppercase
from typing import Any

from medbench.building.prompts import lettered, letters_answer
from medbench.catalog import Kind
from medbench.question import Question
from medbench.readers.folding import fold, fold_width
from medbench.readers.options import options_of
from medbench.readers.options.offered import layout_of

# True or false of the options before it, in whatever order they come.
_OPENS_AS_A_SUM = re.compile(
    r"以上|上面|上列|所有(?:选项|答案)|[两二三四][者项]|[都均全皆][部都]?[不无非是对可正错有]|(?i:all|none|both|neither)\b"
)
_LETTER = r"(?<![A-Za-z0-9素])[A-I](?![A-Za-z0-9型超族群类级期区波管])"
_POINTS_AT_OTHERS = re.compile(
    rf"{_LETTER} ?(?:[和与及或、,+&/]|and|or) ?{_LETTER}"
    rf"|(?:选项|答案|option |^同|^除了?|^仅|^只有){_LETTER}|{_LETTER}选?项|^[A-I]{{2,}}(?:$|[都均全皆两三])"
    r"|(?:^|[除仅有是])(?:[前后][一两二三四\d]?者|[前后][两二三四\d]项)|^同上|^上一项"
)
_MENTIONS_OTHERS = re.compile(
    r"(?<![\d岁年月周天日时分次度级米克升倍个%)a-zA-Z及或])以上|上述|前述|其[他它余]选项|the above"
)
_COUNTS_BACK = re.compile(r"(?:以上|上述|前述|上面|其中)第?[一两二三\d]")
_STEM_POINTS_AT_OPTIONS = re.compile(rf"选项 ?{_LETTER}|{_LETTER} ?选?项")


class Ordering(StrEnum):
    ROTATED = "rotated"
    SHUFFLED = "shuffled once"
    """Several options are right, so there is no circle to go round."""
    REFERRING = "unrotated: options refer to others"
    UNCLEAR = "unrotated: options are alike or not found"


def in_new_orders(
    question: Question, gold: frozenset[object], random: Random
) -> tuple[Ordering, list[dict[str, Any]]]:
    """The fields that change, for each row of the question. None change where no order is safe."""
    layout = layout_of(question.prompt)
    texts = list(options_of(question).values())
    letters = ascii_uppercase[: len(texts)]
    if (
        not texts
        or texts != list(layout.texts)
        or len(set(map(fold, texts))) < len(texts)
        or not gold <= set(letters)
    ):
        return Ordering.UNCLEAR, [{}]
    free = 0 if _STEM_POINTS_AT_OPTIONS.search(layout.before.rpartition("\n\n")[2]) else _free_options(texts)
    # Sorted first, so that guessing the seed does not give back the author's order.
    order = sorted(texts[:free])
    random.shuffle(order)
    if free < len(texts):
        ordering, orders = Ordering.REFERRING, [order + texts[free:]]
    elif question.kind is Kind.OPTION and len(gold) == 1:
        ordering, orders = Ordering.ROTATED, [order[turn:] + order[:turn] for turn in range(len(order))]
    else:
        ordering, orders = Ordering.SHUFFLED, [order]
    right = {text for letter, text in zip(letters, texts, strict=True) if letter in gold}
    before = layout.before if layout.before.endswith("\n") else f"{layout.before}\n"
    return ordering, [
        {
            "question": before + "\n".join(lettered(one)) + layout.after,
            "options": lettered(one),
            "answer": letters_answer(
                [letter for letter, text in zip(letters, one, strict=True) if text in right]
            ),
        }
        for one in orders
    ]


def _free_options(texts: Sequence[str]) -> int:
    """How many of the first options can change places while every option keeps its meaning."""
    narrow = [fold_width(text).strip(" .。") for text in texts]
    if any(_POINTS_AT_OTHERS.search(text) for text in narrow):
        return 0
    referring = [
        at for at, text in enumerate(narrow) if _OPENS_AS_A_SUM.match(text) or _MENTIONS_OTHERS.search(text)
    ]
    if any(_COUNTS_BACK.search(narrow[at]) for at in referring):
        return 0
    return referring[0] if referring else len(texts)
