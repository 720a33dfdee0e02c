"""The one scorer, for the command line and the library alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from medbench.catalog import Dataset
from medbench.errors import InputError
from medbench.judging.judge import Judge, journals_for
from medbench.scoring import notes
from medbench.scoring.breakdown import breakdown
from medbench.scoring.intervals import Bootstrap, with_interval
from medbench.scoring.marking import Marked, mark_row
from medbench.scoring.open_answers import add_bertscore, ask_judge, match_points
from medbench.scoring.parallel import RowWork, for_each_row
from medbench.scoring.results import DatasetScore, Group, Outcome, Scores
from medbench.scoring.rollup import by_dataset, by_dimension
from medbench.scoring.scope import Scope, ensure_answers_fit, scope_of
from medbench.scoring.signature import signature
from medbench.scoring.tally import tally
from medbench.suites.answers import Answer, Answers, load_answers
from medbench.suites.rows import Row
from medbench.suites.suite import StrPath, load_suite


def score(
    suite: StrPath,
    answers: StrPath,
    *,
    edition: str | None = None,
    datasets: Iterable[str] | None = None,
    by: str | None = None,
    judge: Judge | None = None,
) -> Scores:
    """Score answers against a labelled suite.

    `suite` is a folder, a zip, one file, or "sample". `answers` is a run's folder, a submission zip, a folder
    of answered files or one such file. `datasets` keeps only those of the suite. `by` names a field of
    `other` to break the scores down by. Raises `InputError`, or `ModelError` if the judge cannot be asked.
    """
    scope = scope_of(load_suite(suite).only(datasets), edition, judge)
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
    if len({one.scores.signature for one in evaluations}) > 1:
        worst = max(evaluations, key=lambda one: len(one.scope.not_scored) + len(one.scope.unavailable))
        raise InputError(
            f"{worst.answers.where}: the judge graded none of a dataset's replies, so these scores cannot be "
            "set side by side; `medbench score` says which, and --datasets can leave it out"
        )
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
    marked = _mark(scope, answers)
    scope = _without_ungraded(scope, marked)
    tallies = [
        tally(file, dataset, scope.counted(dataset), marked[file.name]) for file, dataset in scope.scored
    ]
    bootstraps = {one.file.name: Bootstrap(one) for one in tallies}
    why_partial = notes.why_partial(scope, answers, tallies)

    def groups(members: dict[str, list[str]]) -> dict[str, list[Bootstrap]]:
        return {name: [bootstraps[file] for file in files] for name, files in members.items()}

    scores = Scores(
        edition=scope.edition,
        signature=signature(scope),
        partial=bool(why_partial),
        overall=with_interval(list(bootstraps.values()), scope.edition),
        dimensions={
            id: with_interval(group, scope.edition) for id, group in groups(by_dimension(bootstraps)).items()
        },
        datasets={
            name: _dataset_score(group, scope.edition)
            for name, group in groups(by_dataset(bootstraps)).items()
        },
        not_scored=scope.not_scored,
        notes=why_partial + notes.remarks(scope, tallies),
        warnings=notes.warnings(scope, answers),
        verdicts=[one.verdict for rows in marked.values() for one in rows],
    )
    return Evaluation(scope, answers, bootstraps, scores)


def _mark_row(
    dataset: Dataset,
    where: str,
    counted: tuple[str, ...],
    keeps_material: bool,
    number: int,
    row: Row,
    answer: Answer | None,
) -> Marked:
    one = mark_row(dataset, where, number, row, answer)
    if "keypoint_recall" in counted:
        match_points(one)
    if not keeps_material:
        one.material = None
    return one


def _mark(scope: Scope, answers: Answers) -> dict[str, list[Marked]]:
    has_graders = bool(scope.bert or scope.judge)
    marked = for_each_row(
        [
            RowWork(
                file,
                answers.of(file),
                partial(_mark_row, dataset, file.where, scope.counted(dataset), has_graders),
            )
            for file, dataset in scope.scored
        ]
    )

    def counting(metric: str) -> list[Marked]:
        return [
            one
            for file, dataset in scope.scored
            if metric in scope.counted(dataset)
            for one in marked[file.name]
        ]

    if scope.bert:
        add_bertscore(counting("bertscore"), scope.bert)
    if scope.judge:
        ask_judge(
            scope.judge,
            counting("judge"),
            counting("keypoint_recall"),
            journals_for(answers.path),
            zeroes_unjudged=scope.zeroes_unjudged,
        )
    return marked


def _without_ungraded(scope: Scope, marked: dict[str, list[Marked]]) -> Scope:
    """With no grade at all in a dataset, nothing can stand for its unjudged rows."""
    asked = {
        name: sent
        for name, rows in marked.items()
        if (sent := [one for one in rows if one.mark.went_to_judge])
    }
    ungraded = {
        name: f"every reply is unjudged: {rows[0].verdict.unjudged}"
        for name, rows in asked.items()
        if all(one.mark.grade is None for one in rows)
    }
    if ungraded and len(ungraded) == len(asked):
        return scope.without_metric("judge", next(iter(ungraded.values())))
    return scope.without(ungraded)


def _dataset_score(files: list[Bootstrap], edition: str, is_part: bool = False) -> DatasetScore:
    score, first = with_interval(files, edition), files[0].tally
    verdicts = [verdict for one in files for verdict in one.tally.verdicts]
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    is_composite = bool(first.dataset.part_of) and not is_part
    return DatasetScore(
        score.score,
        score.low,
        score.high,
        metrics={} if is_composite else first.metrics(),
        questions=sum(len(one.tally.positions) for one in files),
        rows=len(verdicts),
        outcomes={outcome.value: outcomes[outcome] for outcome in Outcome if outcome in outcomes},
        reply_length=None if is_composite else first.reply_length,
        unjudged=sum(bool(verdict.unjudged) for verdict in verdicts),
        parts={one.tally.file.name: _dataset_score([one], edition, True) for one in files}
        if is_composite
        else {},
    )
