"""Scores a submission with the one scorer, and keeps only what may be shown."""

from dataclasses import replace

from medbench.graders.judge import NO_REPLY, Judge
from medbench.models.choice import Endpoint
from medbench.scoring.scope import scope_of
from medbench.scoring.scorer import evaluate
from medbench.server.results import draws_of, pack_draws, public_scores
from medbench.server.steps.messages import Crashed, Mark, Marked
from medbench.suites.answers import load_answers
from medbench.suites.suite import load_suite


def mark(step: Mark) -> Marked | Crashed:
    suite = load_suite(step.suite)
    judge = Judge(step.judge, Endpoint(base_url=step.judge_url)) if step.judge else None
    scope = replace(scope_of(suite, step.edition, judge), zeroes_unjudged=True)
    left_out = scope.metrics.keys() & step.without_metrics
    scope = scope.without_metrics(dict.fromkeys(left_out, "the board was made without it"))
    evaluation = evaluate(scope, load_answers(step.answers, suite))
    # A mean over other datasets or metrics than the board's cannot be ranked with its entries.
    lacking = {*evaluation.scope.not_scored, *evaluation.scope.unavailable} - {*step.without_metrics}
    if lacking:
        return Crashed(f"could not score {', '.join(sorted(lacking))}")
    return Marked(
        public_scores(evaluation.scores),
        pack_draws(draws_of(evaluation, step.submission_id)),
        is_mendable=any(verdict.unjudged == NO_REPLY for verdict in evaluation.scores.verdicts),
    )
