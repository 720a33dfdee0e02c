"""Reads a reply that is only letters, as the official forms are."""

import re

from medbench.extraction.folding import fold_width
from medbench.question import Question
from medbench.readers.options.offered import alphabet, options_of
from medbench.readers.reading import Items

LONGEST_EVIDENCE = 120

_BARE = re.compile(r"[<(\[\s]*+([A-Za-z][A-Za-z,、;|/\s]*+)[>)\]。.\s]*+")
_ALWAYS_POSSIBLE = {letter: frozenset(letter) for letter in alphabet(1)}


def bare_letters(reply: str, question: Question) -> Items:
    """The whole reply is letters, in any case and order."""
    found = _BARE.fullmatch(fold_width(reply))
    if not found:
        return frozenset()
    written = found[1].strip()
    if written in _ALWAYS_POSSIBLE:
        return _ALWAYS_POSSIBLE[written]
    options = options_of(question)
    letters = re.findall("[A-Z]", written.upper())
    is_text = len(written) > 1 and written in options.values()
    is_word = written.isalpha() and not written.isupper() and letters != sorted(letters)
    possible = set(letters) <= set(alphabet(len(options))) and len(set(letters)) == len(letters)
    return frozenset(letters if possible and not is_text and not is_word else ())
