"""What shows only over a whole file: one answer down the file, and a lean to a letter."""

import math
from collections import Counter
from collections.abc import Sequence

from medbench.catalog import Dataset, Kind
from medbench.checking.answers import Inspection
from medbench.checking.results import Circular

_FEWEST_REPEATS = 5
_CLOSED_KINDS = (Kind.OPTION, Kind.OPTIONS, Kind.LABEL, Kind.DEPARTMENTS)
_LEAN_POINTS = 10
_LEAN_DEVIATIONS = 3


def repetition(dataset: Dataset | None, inspections: Sequence[Inspection]) -> str | None:
    given = Counter(one.said for one in inspections if one.said is not None)
    repeats = max(given.values(), default=0)
    # Where there are few answers to choose from, many alike are no surprise.
    share = 0.95 if dataset and dataset.kind in _CLOSED_KINDS else 0.5
    if repeats >= _FEWEST_REPEATS and repeats >= share * given.total():
        return f"one answer is repeated on {repeats:,} of {len(inspections):,} rows"
    return None


def circular(questions: list[list[int]], inspections: Sequence[Inspection]) -> Circular | None:
    if all(len(rows) == 1 for rows in questions):
        return None
    picks: Counter[str] = Counter()
    offers: Counter[str] = Counter()
    consistent = 0
    for rows in questions:
        made = [pick for at in rows if (pick := inspections[at].pick)]
        is_read = inspections[rows[0]].state == "read"
        consistent += (
            is_read if len(rows) == 1 else len(made) == len(rows) and len({one.texts for one in made}) == 1
        )
        for pick in made:
            if len(pick.letters) == 1 and len(rows) > 1:
                picks[pick.letters] += 1
                offers[pick.offered] += 1
    even = {
        letter: sum(count / len(offered) for offered, count in offers.items() if letter in offered)
        for letter in "".join(offers)
    }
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
