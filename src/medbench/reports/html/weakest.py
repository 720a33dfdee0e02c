"""The departments and labels on which models do worst."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from medbench.errors import InputError
from medbench.metrics import METRICS
from medbench.reports.html.wording import Wording
from medbench.scoring.breakdown import NO_VALUE
from medbench.scoring.results import Score
from medbench.scoring.scorer import Evaluation
from medbench.scoring.tally import Tally
from medbench.suites.rows import DEPARTMENT

_MACRO_F1 = METRICS["macro_f1"]
_SHOWN = 8
# With fewer, the bottom of the list would be whichever departments have one question.
_FEWEST_QUESTIONS = 5


@dataclass(frozen=True)
class Spot:
    name: str
    questions: int
    scores: Sequence[Score | float]
    """One for each model."""


@dataclass(frozen=True)
class Ranking:
    title: str
    about: str
    spots: list[Spot]


def rankings(models: Sequence[Evaluation], say: Wording) -> list[Ranking]:
    return [*_departments(models, say), *_labels(models, say)]


def label_f1(tally: Tally) -> dict[str, tuple[float, int]]:
    """Each gold label's F1 and its number of rows, by the rules of macro-F1, which is their mean."""
    place = tally.scorer.metrics.index(_MACRO_F1)
    rows = [(*row.statistics[place], row.verdict.gold) for row in tally.rows]
    gold = Counter(label for _, _, labels, _ in rows for label in labels)
    hits = Counter(label for right, read, _, _ in rows if right for label in read)
    mistaken = Counter(label for right, read, _, _ in rows if not right for label in read)
    spelled = {
        label: str(spelling)
        for _, _, labels, shown in rows
        for label, spelling in zip(sorted(labels, key=str), shown, strict=True)
    }
    return {
        spelled[label]: (200 * hits[label] / (hits[label] + mistaken[label] + count), count)
        for label, count in gold.items()
    }


def _departments(models: Sequence[Evaluation], say: Wording) -> list[Ranking]:
    try:
        groups = [one.breakdown(DEPARTMENT) for one in models]
    except InputError:
        return [Ranking(say("departments"), say("too_many_departments"), [])]
    sizes = {name: group.questions for name, group in groups[0].items() if name != NO_VALUE}
    spots = [
        Spot(name, size, [one[name] for one in groups])
        for name, size in sizes.items()
        if size >= _FEWEST_QUESTIONS
    ]
    about = say("departments_about", all=len(sizes), fewest=_FEWEST_QUESTIONS, ranked=len(spots))
    return [Ranking(say("departments"), about, _lowest(spots))] if sizes else []


def _labels(models: Sequence[Evaluation], say: Wording) -> list[Ranking]:
    found = []
    for name, bootstrap in models[0].bootstraps.items():
        if _MACRO_F1 in bootstrap.tally.scorer.metrics:
            scores = [label_f1(one.bootstraps[name].tally) for one in models]
            spots = [
                Spot(label, size, [one[label][0] for one in scores]) for label, (_, size) in scores[0].items()
            ]
            found.append(Ranking(say("labels", name=name), say("labels_about", n=len(spots)), _lowest(spots)))
    return found


def _lowest(spots: list[Spot]) -> list[Spot]:
    def order(spot: Spot) -> tuple[float, int, str]:
        mean = fmean(one.score if isinstance(one, Score) else one for one in spot.scores)
        return mean, -spot.questions, spot.name

    return sorted(spots, key=order)[:_SHOWN]
