"""What one reply's tokens share with its reference's."""

from collections import Counter
from collections.abc import Sequence
from operator import add
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from medbench.extraction.tokens import has_word, token_sequences
from medbench.readers.reading import Sections

ORDERS = 4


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


def overlap(reply: Sections, reference: Sections) -> Overlap:
    """Section by section: one that only a single side has scores 0. ROUGE-L is 1 only for the same tokens."""
    pairs = (
        token_sequences(reply.get(name, ""), reference.get(name, "")) for name in sorted({*reply, *reference})
    )
    parts = [_overlap(*pair) for pair in pairs if any(pair)]
    if not parts:
        return Overlap(1.0)
    if len(parts) == 1:
        return parts[0]
    return Overlap(
        sum(part.rouge_l for part in parts) / len(parts),
        sum(part.reference_length for part in parts),
        tuple(map(sum, zip(*(part.ngrams for part in parts), strict=True))),
        tuple(map(sum, zip(*(part.matches for part in parts), strict=True))),
    )


def rouge_l(ours: str, theirs: str) -> float:
    """Of two token sequences, from 0 to 1. Punctuation alone earns nothing, unless it is the reference."""
    if ours == theirs:
        return 1.0
    return 2 * LCSseq.similarity(ours, theirs) / (len(ours) + len(theirs)) if has_word(ours) else 0.0


def _overlap(ours: str, theirs: str) -> Overlap:
    ngrams = tuple([max(0, len(ours) - order) for order in range(ORDERS)])
    if not (score := rouge_l(ours, theirs)):
        return Overlap(0.0, len(theirs), ngrams)
    return Overlap(score, len(theirs), ngrams, ngrams if ours == theirs else _matches(ours, theirs))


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
