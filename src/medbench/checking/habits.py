"""What shows only over a whole file: one answer down the file, and a lean to a letter."""

import math
from collections import Counter
from collections.abc import Sequence

from medbench.catalog import Kind
from medbench.checking.answers import Inspection
from medbench.checking.results import Circular
from medbench.readers.options import options_of
from medbench.scoring.circular import option_key
from medbench.suites.suite import QuestionFile

_FEWEST_REPEATS = 5
_CLOSED_KINDS = (Kind.OPTION, Kind.OPTIONS, Kind.LABEL, Kind.DEPARTMENTS)
_LEAN_POINTS = 10
_LEAN_DEVIATIONS = 3


def repetition(file: QuestionFile, inspections: Sequence[Inspection]) -> str | None:
    given = Counter(one.read for one in inspections if one.read is not None)
    repeats = max(given.values(), default=0)
    # Where there are few answers to choose from, many alike are no surprise.
    share = 0.95 if file.dataset and file.dataset.kind in _CLOSED_KINDS else 0.5
    if repeats >= _FEWEST_REPEATS and repeats >= share * given.total():
        return f"one answer is repeated on {repeats:,} of {len(inspections):,} rows"
    return None


def circular(
    file: QuestionFile, questions: list[list[int]], inspections: Sequence[Inspection]
) -> Circular | None:
    if all(len(rows) == 1 for rows in questions):
        return None
    picks: Counter[str] = Counter()
    even: dict[str, float] = {}
    consistent = 0
    for rows in questions:
        texts = set()
        for at in rows:
            options, read = options_of(file.rows[at].question(file.dataset)), inspections[at].read
            letters = sorted(read) if isinstance(read, frozenset) and read <= options.keys() else []
            texts.add(frozenset(option_key(options[letter]) for letter in letters))
            if len(letters) == 1 and len(rows) > 1:
                picks[letters[0]] += 1
                even |= {letter: even.get(letter, 0) + 1 / len(options) for letter in options}
        consistent += len(texts) == 1 and all(texts)
    return Circular(
        len(questions),
        100 * consistent / len(questions),
        {letter: 100 * picks[letter] / picks.total() for letter in sorted(even)},
        {letter: 100 * even[letter] / picks.total() for letter in sorted(even)},
    )


def lean(found: Circular, rows: int) -> str | None:
    for letter, share in found.letters.items():
        even = found.even[letter]
        if share - even > max(_LEAN_POINTS, _LEAN_DEVIATIONS * math.sqrt(even * (100 - even) / rows)):
            return f"a lean to {letter}: {share:.0f}% of the picks, where {even:.0f}% would be even"
    return None
