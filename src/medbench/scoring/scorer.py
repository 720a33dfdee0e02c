"""The one scorer, for the command line and the library alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from medbench.scoring.breakdown import breakdown
from medbench.scoring.intervals import Bootstrap, with_interval
from medbench.scoring.results import DatasetScore, Group, Outcome, Scores
from medbench.scoring.rollup import by_dimension
from medbench.scoring.scope import Scope, describe_not_scored, ensure_answers_fit, scope_of
from medbench.scoring.signature import signature
from medbench.scoring.tally import tally
from medbench.suites.answers import Answers, load_answers
from medbench.suites.problems import grouped
from medbench.suites.suite import StrPath, load_suite


def score(
    suite: StrPath,
    answers: StrPath,
    *,
    edition: str | None = None,
    datasets: Iterable[str] | None = None,
    by: str | None = None,
) -> Scores:
    """Score answers against a labelled suite.

    `suite` is a folder, a zip, one file, or "sample". `answers` is a run's folder, a submission zip, a folder
    of answered files or one such file. `datasets` keeps only those of the suite. `by` names a field of
    `other` to break the scores down by. Raises `InputError`.
    """
    scope = scope_of(load_suite(suite).only(datasets), edition)
    if by is not None:
        scope.suite.ensure_has_field(by)
    evaluation = evaluate_source(scope, answers)
    return evaluation.scores if by is None else replace(evaluation.scores, by={by: evaluation.breakdown(by)})


@dataclass(frozen=True)
class Evaluation:
    """Scores, with what they were made from."""

    scope: Scope
    answers: Answers
    bootstraps: dict[str, Bootstrap]
    scores: Scores

    def breakdown(self, field: str) -> dict[str, Group]:
        return breakdown([one.tally for one in self.bootstraps.values()], field)


def evaluate_all(scope: Scope, sources: Sequence[StrPath]) -> dict[str, Evaluation]:
    """By a name that tells each from the others."""
    evaluations = [evaluate_source(scope, source) for source in sources]
    for names in (
        [one.answers.name for one in evaluations],
        [one.answers.where for one in evaluations],
    ):
        if len(set(names)) == len(names):
            return dict(zip(names, evaluations, strict=True))
    return {f"{one.answers.where} ({number})": one for number, one in enumerate(evaluations, 1)}


def evaluate_source(scope: Scope, source: StrPath) -> Evaluation:
    answers = load_answers(source, scope.suite)
    ensure_answers_fit(scope, answers)
    return evaluate(scope, answers)


def evaluate(scope: Scope, answers: Answers) -> Evaluation:
    edition = scope.edition
    bootstraps = {
        file.name: Bootstrap(tally(file, dataset, edition, answers.of(file)))
        for file, dataset in scope.scored
    }
    unanswered = [name for name in bootstraps if name not in answers.files]
    datasets = {name: _dataset_score(bootstrap, edition) for name, bootstrap in bootstraps.items()}
    scores = Scores(
        edition=edition,
        signature=signature(scope),
        partial=bool(scope.absent or unanswered),
        overall=with_interval(list(bootstraps.values()), edition),
        dimensions={
            dimension: with_interval([bootstraps[name] for name in names], edition)
            for dimension, names in by_dimension(bootstraps).items()
        },
        datasets=datasets,
        not_scored=scope.not_scored,
        notes=_notes(scope, unanswered, datasets),
        warnings=_warnings(scope, answers),
        verdicts=[verdict for bootstrap in bootstraps.values() for verdict in bootstrap.tally.verdicts],
    )
    return Evaluation(scope, answers, bootstraps, scores)


def _dataset_score(bootstrap: Bootstrap, edition: str) -> DatasetScore:
    score, counted = with_interval([bootstrap], edition), bootstrap.tally
    outcomes = Counter(verdict.outcome for verdict in counted.verdicts)
    return DatasetScore(
        score.score,
        score.low,
        score.high,
        metrics=counted.metrics(),
        questions=len(counted.positions),
        rows=len(counted.marks),
        outcomes={outcome.value: outcomes[outcome] for outcome in Outcome if outcome in outcomes},
    )


def _notes(scope: Scope, unanswered: list[str], datasets: dict[str, DatasetScore]) -> list[str]:
    notes = [f"Not scored: {group}." for group in describe_not_scored(scope.not_scored)]
    if scope.absent:
        present = len(scope.scored)
        notes.append(
            f"Partial: the means run over {present} of the {present + len(scope.absent)} datasets of "
            f"{scope.edition}, and cannot be compared with a full score."
        )
    if unanswered:
        notes.append(f"Partial: no answers for {', '.join(unanswered)}, which score 0.")
    silent = sum(
        one.outcomes.get(why, 0) for one in datasets.values() for why in (Outcome.EMPTY, Outcome.FAILED)
    )
    if silent:
        rows = sum(one.rows for one in datasets.values())
        notes.append(f"{silent:,} of {rows:,} rows have no reply, and count as misses.")
    return notes


def _warnings(scope: Scope, answers: Answers) -> list[str]:
    scored = [file.name for file, _ in scope.scored]
    problems = [problem for problem in answers.problems if problem.dataset in (*scored, None)]
    warnings = [str(problem) for problem in grouped(problems)]
    if missing := sum(found.answers.count(None) for name, found in answers.files.items() if name in scored):
        warnings.append(f"rows with no answer in {answers.where} count as empty: {missing:,}")
    if unanswered := [name for name in scored if name not in answers.files]:
        warnings.append(
            f"{answers.where}: nothing for {', '.join(unanswered)}; their rows count as empty "
            "(--datasets scores only the datasets you name)"
        )
    if answers.unused:
        warnings.append(f"{answers.where}: passed over {', '.join(answers.unused)}, not asked for")
    return warnings
