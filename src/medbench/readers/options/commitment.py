"""The options that a reply commits to."""

import re

from medbench.question import Question
from medbench.readers.folding import fold, fold_width
from medbench.readers.options.offered import options_of
from medbench.readers.reading import Items, Reading

_LETTERS = r"([A-J](?:[ ,、和]{0,3}[A-J]){0,9})(?![A-Za-z])"
_ALONE = re.compile(rf"\W{{0,9}}{_LETTERS}\W{{0,9}}", re.IGNORECASE)
_DECLARED = re.compile(rf"(?:答案|answer is|选)[是为]?\W{{0,9}}{_LETTERS}")


def read_options(reply: str, question: Question) -> Reading[Items] | None:
    """The letters that the reply commits to, or None if it commits to none."""
    text = fold_width(reply).strip()
    for found in (_ALONE.fullmatch(text), *reversed(list(_DECLARED.finditer(text)))):
        if found:
            return Reading(frozenset(re.findall("[A-J]", found[1].upper())), found[0])
    for letter, option in options_of(question).items():
        if text and fold(text) == fold(option):
            return Reading(frozenset(letter), reply.strip())
    return None
