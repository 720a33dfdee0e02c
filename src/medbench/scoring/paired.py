"""Two models on the same questions: the difference, its interval, and how surprising it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from medbench.metrics.base import Floats
from medbench.scoring.intervals import Bootstrap, blocks, bounded, estimate, generator, resampled
from medbench.scoring.results import Score
from medbench.scoring.rollup import roll_up

_SHUFFLES_AT_ONCE = 2_000
_TIE = 1e-9


@dataclass(frozen=True)
class Pairing:
    first: Mapping[str, Bootstrap]
    second: Mapping[str, Bootstrap]
    edition: str
    shuffled: Mapping[str, tuple[Floats, Floats]]
    """Each dataset's two scores, had each question's two answers been dealt to the models at random."""

    def difference(self, datasets: Sequence[str]) -> Score:
        """The second's score less the first's."""
        first, second = ([model[name] for name in datasets] for model in (self.first, self.second))
        return bounded(
            estimate(second, self.edition) - estimate(first, self.edition),
            resampled(second, self.edition, "second") - resampled(first, self.edition, "first"),
        )

    def p_value(self, datasets: Sequence[str], difference: float) -> float:
        """Two-sided, by permutation, which holds its level on the smallest set."""
        first, second = (
            roll_up(
                {self.first[name].tally.dataset: self.shuffled[name][side] for name in datasets}, self.edition
            )
            for side in (0, 1)
        )
        as_large = int((np.abs(second - first) >= abs(difference) - _TIE).sum())
        return (as_large + 1) / (len(first) + 1)


def pair(
    first: Mapping[str, Bootstrap], second: Mapping[str, Bootstrap], edition: str, shuffles: int
) -> Pairing:
    return Pairing(
        first, second, edition, {name: _shuffled(first[name], second[name], shuffles) for name in first}
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all is at most the level."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def _shuffled(first: Bootstrap, second: Bootstrap, shuffles: int) -> tuple[Floats, Floats]:
    ours, theirs = first.tally.counts, second.tally.counts
    gaps = blocks(theirs - ours)
    gaps = gaps[gaps.any(axis=1)]
    random = generator(first.tally.dataset.name, "shuffle")
    moved = np.vstack(
        [
            random.integers(2, size=(_SHUFFLES_AT_ONCE, len(gaps)), dtype=np.uint8) @ gaps
            for _ in range(0, shuffles, _SHUFFLES_AT_ONCE)
        ]
    )
    return first.tally.score(ours.sum(axis=0) + moved), first.tally.score(theirs.sum(axis=0) - moved)
