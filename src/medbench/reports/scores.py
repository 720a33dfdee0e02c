"""Scores on a terminal."""

from medbench.catalog import DATASETS, DIMENSIONS, EDITIONS, Mean
from medbench.reports.table import Cell, Table, aligned, one_line
from medbench.scoring.results import DatasetScore, Outcome, Score, Scores

_UNANSWERED = (Outcome.UNREADABLE, Outcome.EMPTY, Outcome.TRUNCATED, Outcome.FILTERED, Outcome.FAILED)


def scores_text(scores: Scores) -> str:
    notes = list(scores.notes)
    zeros = [id for id, one in scores.dimensions.items() if one.score == 0]
    if zeros and len(scores.dimensions) > len(zeros) and EDITIONS[scores.edition].overall is Mean.HARMONIC:
        notes.append(f"The overall score is a harmonic mean, so the 0 in {', '.join(zeros)} makes it 0.")
    closing = "\n".join([*map(one_line, notes), f"Signature: {scores.signature}"])
    return "\n\n".join([aligned(_datasets(scores)), aligned(_dimensions(scores)), closing])


def interval(score: Score) -> str:
    return f"{score.low:5.1f} - {score.high:5.1f}"


def _dimensions(scores: Scores) -> Table:
    rows: list[list[Cell]] = [
        [id, DIMENSIONS[id].zh, one.score, interval(one)] for id, one in scores.dimensions.items()
    ]
    overall = "overall (partial)" if scores.partial else "overall"
    rows.append([overall, "总分", scores.overall.score, interval(scores.overall)])
    return Table(["Dimension", "维度", "Score", "95% interval"], rows)


def _datasets(scores: Scores) -> Table:
    rows: list[list[Cell]] = [
        [name, DATASETS[name].zh, one.score, interval(one), one.questions, _metrics(one), _unanswered(one)]
        for name, one in scores.datasets.items()
    ]
    if not any(row[-1] for row in rows):
        return Table(
            ["Dataset", "数据集", "Score", "95% interval", "Questions", "Metrics"], [row[:-1] for row in rows]
        )
    return Table(["Dataset", "数据集", "Score", "95% interval", "Questions", "Metrics", "Rows lost"], rows)


def _metrics(score: DatasetScore) -> str:
    return ", ".join(f"{metric} {value:.1f}" for metric, value in score.metrics.items())


def _unanswered(score: DatasetScore) -> str:
    return ", ".join(
        f"{score.outcomes[outcome]} {outcome}" for outcome in _UNANSWERED if outcome in score.outcomes
    )
