"""What one reply's tokens share with its reference's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import add
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import LCSseq

from medbench.readers.text import token_sequences, tokens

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
    if len(parts) == 1:
        return parts[0]
    return Overlap(
        sum(part.rouge_l for part in parts) / len(parts),
        sum(part.reference_length for part in parts),
        tuple(map(sum, zip(*(part.ngrams for part in parts), strict=True))),
        tuple(map(sum, zip(*(part.matches for part in parts), strict=True))),
    )


def rouge_l(reply: str, reference: str) -> float:
    """Of two texts, from 0 to 1: what `overlap` gives for their tokens, without the counts for BLEU."""
    ours, theirs = token_sequences(reply, reference)
    if not ours and not theirs:
        return 1.0
    # A stand-in is not alphanumeric, though its token is.
    can_earn = any(map(str.isalnum, ours)) or _can_earn(tokens(reply), tokens(reference))
    return _subsequence_f1(ours, theirs) if can_earn else 0.0


def _overlap(reply: list[str], reference: list[str]) -> Overlap:
    ngrams = tuple([max(0, len(reply) - order) for order in range(ORDERS)])
    shared = set(reply).intersection(reference)
    if not shared or not _can_earn(reply, reference):
        return Overlap(0.0, len(reference), ngrams)
    # A character for each token makes n-grams substrings, and spares rapidfuzz from hashing.
    code = dict(zip(shared, map(chr, range(2, len(shared) + 2)), strict=True))
    ours = "".join(map(code.get, reply, repeat("\0")))
    theirs = "".join(map(code.get, reference, repeat("\1")))
    return Overlap(_subsequence_f1(ours, theirs), len(reference), ngrams, _matches(ours, theirs))


def _can_earn(reply: list[str], reference: list[str]) -> bool:
    """Punctuation alone earns nothing, unless it is the reference."""
    return any(map(str.isalnum, reply)) or reply == reference


def _subsequence_f1(ours: Sequence[str], theirs: Sequence[str]) -> float:
    return 2 * LCSseq.similarity(ours, theirs) / (len(ours) + len(theirs))


def _matches(ours: str, theirs: str) -> tuple[int, ...]:
    """By order, the n-grams in common, each as often as the side with fewer of it has it."""
    matches = [_in_common(ours, theirs)]
    left: Sequence[str] = ours
    right: Sequence[str] = theirs
    while len(matches) < ORDERS and matches[-1]:
        left = list(map(add, left, ours[len(matches) :]))
        right = list(map(add, right, theirs[len(matches) :]))
        matches.append(_in_common(left, right))
    return (*matches, *[0] * (ORDERS - len(matches)))


def _in_common(left: Sequence[str], right: Sequence[str]) -> int:
    distinct = set(right)
    shared = distinct.intersection(left)
    if len(distinct) == len(right):
        return len(shared)
    ours, theirs = Counter(left), Counter(right)
    return sum(map(min, map(ours.__getitem__, shared), map(theirs.__getitem__, shared)))
