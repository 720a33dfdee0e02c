"""What the report says besides the scores: cautions, lost rows, and gaps between models."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from medbench.catalog import EDITIONS, Mean
from medbench.reports.html.wording import Wording
from medbench.scoring.comparison import Difference, Pair
from medbench.scoring.results import Outcome, Scores

OUTCOMES = (
    Outcome.RIGHT,
    Outcome.PARTIAL,
    Outcome.WRONG,
    Outcome.UNREADABLE,
    Outcome.EMPTY,
    Outcome.TRUNCATED,
    Outcome.FILTERED,
    Outcome.FAILED,
)
"""In the order shown: from a full answer to none."""

_MOST_DATASETS = 3


@dataclass(frozen=True)
class Notice:
    level: str
    text: str
    models: list[str]
    """Empty if it holds for all."""


@dataclass(frozen=True)
class Loss:
    rows: int
    share: float
    mostly_in: list[tuple[str, int]]


@dataclass(frozen=True)
class Gap:
    higher: str
    lower: str
    overall: Difference
    """The higher score less the lower."""
    leads: dict[str, list[str]]
    """The figures on which each model is ahead. A model with none is absent."""
    has_noise: bool
    only_right: Counter[str]


def notices(models: Mapping[str, Scores], say: Wording) -> list[Notice]:
    owners: dict[tuple[str, str], list[str]] = {}
    for name, scores in models.items():
        notes = [*scores.notes, *_harmonic_zero(scores, say)]
        for level, texts in (("note", notes), ("warning", scores.warnings)):
            for text in dict.fromkeys(texts):
                owners.setdefault((level, text), []).append(name)
    found = [Notice(*key, names if len(names) < len(models) else []) for key, names in owners.items()]
    # One model's many warnings must not push another's notes off the list.
    return sorted(found, key=lambda notice: notice.level != "note")


def losses(scores: Scores) -> dict[str, Loss]:
    found, rows = {}, sum(one.rows for one in scores.datasets.values())
    for outcome in OUTCOMES:
        counts = +Counter({name: one.outcomes.get(outcome, 0) for name, one in scores.datasets.items()})
        if total := counts.total():
            found[outcome.value] = Loss(total, 100 * total / rows, counts.most_common(_MOST_DATASETS))
    return found


def gap(pair: Pair, say: Wording) -> Gap:
    figures = [
        (say("overall"), pair.overall),
        *((say.dimension(id), one) for id, one in pair.dimensions.items()),
        *pair.datasets.items(),
    ]
    leads: dict[str, list[str]] = {}
    for name, difference in figures:
        if difference.ahead is not None:
            leads.setdefault(difference.ahead, []).append(name)
    has_noise = any(difference.ahead is None for _, difference in figures)
    higher, lower, overall = pair.second, pair.first, pair.overall
    if overall.difference < 0:
        higher, lower = lower, higher
        overall = replace(overall, difference=-overall.difference, low=-overall.high, high=-overall.low)
    return Gap(higher, lower, overall, leads, has_noise, Counter(flip.right for flip in pair.flipped))


def _harmonic_zero(scores: Scores, say: Wording) -> list[str]:
    zeros = [say.dimension(id) for id, one in scores.dimensions.items() if one.score == 0]
    if 0 < len(zeros) < len(scores.dimensions) and EDITIONS[scores.edition].overall is Mean.HARMONIC:
        return [say("harmonic_zero", names=say.listed(zeros))]
    return []
