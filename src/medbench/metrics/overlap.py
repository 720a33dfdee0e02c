"""What one reply's tokens share with its reference's."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import LCSseq

ORDERS = 4

Tokens: TypeAlias = Mapping[str, list[str]]
"""By section, empty sections left out."""


class Overlap(NamedTuple):
    rouge_l: float = 0.0
    reference_length: int = 0
    ngrams: tuple[int, ...] = (0,) * ORDERS
    """In the reply, by order. The first is its length."""
    matches: tuple[int, ...] = (0,) * ORDERS

    def as_if(self, right: bool) -> "Overlap":
        if not right:
            return Overlap(reference_length=self.reference_length)
        ngrams = tuple(max(0, self.reference_length - order) for order in range(ORDERS))
        return Overlap(1.0, self.reference_length, ngrams, ngrams)


def overlap(reply: Tokens, reference: Tokens) -> Overlap:
    """Section by section: one that only a single side has scores 0."""
    headings = sorted({*reply, *reference})
    if not headings:
        return Overlap(1.0)
    parts = [_overlap(reply.get(heading, []), reference.get(heading, [])) for heading in headings]
    return Overlap(
        sum(part.rouge_l for part in parts) / len(parts),
        sum(part.reference_length for part in parts),
        tuple(map(sum, zip(*(part.ngrams for part in parts), strict=True))),
        tuple(map(sum, zip(*(part.matches for part in parts), strict=True))),
    )


def _overlap(reply: list[str], reference: list[str]) -> Overlap:
    ngrams = tuple(max(0, len(reply) - order) for order in range(ORDERS))
    shared = set(reply).intersection(reference)
    is_only_punctuation = not any(token.isalnum() for token in reply)
    if not shared or (is_only_punctuation and reply != reference):
        return Overlap(0.0, len(reference), ngrams)
    # A character for each token makes n-grams substrings, and spares rapidfuzz from hashing.
    code = {token: chr(index) for index, token in enumerate(shared, 2)}
    ours = "".join([code.get(token, "\0") for token in reply])
    theirs = "".join([code.get(token, "\1") for token in reference])
    rouge_l = 2 * LCSseq.similarity(ours, theirs) / (len(ours) + len(theirs))
    matches = tuple((_ngrams(theirs, n) & _ngrams(ours, n)).total() for n in range(1, ORDERS + 1))
    return Overlap(rouge_l, len(reference), ngrams, matches)


def _ngrams(text: str, n: int) -> Counter[str]:
    return Counter([text[start : start + n] for start in range(len(text) - n + 1)])
