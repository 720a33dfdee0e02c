"""A new kind and a new metric are a file each and a line that lists them; a dataset is a row."""

import asyncio
from dataclasses import replace

import pytest
from builders import answered, row, write
from extensions.closeness_metric import Closeness
from extensions.dose_kind import Dose

from medbench.catalog import Dataset
from medbench.checking.checker import check_answers
from medbench.kinds import KINDS
from medbench.metrics import METRICS
from medbench.models.baseline import BaselineModel
from medbench.reports.html.report import write_report
from medbench.reports.scores import scores_text
from medbench.scoring.scope import scope_of
from medbench.scoring.scorer import evaluate
from medbench.suites.answers import load_answers
from medbench.suites.suite import load_suite

DOSES = Dataset("Doses", "剂量计算", "Doses", "reasoning", "dose", {"v1": ("closeness",)})
ROWS = [row(f"第{number}位病人一次该用多少？", "0.5 g") for number in range(4)]
REPLIES = ["<think>100 mg？</think>500 mg", "100 mg\n更正：250 mg", "不知道", "0.5 g\n用户：再来\n助手：1 g"]


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, Dose.id, Dose())
    monkeypatch.setitem(METRICS, Closeness.id, Closeness())
    loaded = load_suite(write(tmp_path / "suite", {"Doses": ROWS}))
    return replace(loaded, files={"Doses": replace(loaded.files["Doses"], dataset=DOSES)})


@pytest.fixture
def answers(tmp_path, suite):
    return load_answers(write(tmp_path / "answers", {"Doses": answered(ROWS, *REPLIES)}), suite)


def test_they_score_with_cleaning_intervals_and_reports(tmp_path, suite, answers):
    evaluation = evaluate(scope_of(suite, None), answers)
    scores = evaluation.scores
    assert [(one.outcome, one.score, one.rule) for one in scores.verdicts] == [
        ("right", 100, "dose"),
        ("wrong", 50, "revision"),
        ("unreadable", 0, "no_answer"),
        ("right", 100, "dose"),
    ]
    assert scores.datasets["Doses"].metrics == {"closeness": 62.5, "accuracy": 50}
    assert scores.overall.low < scores.dimensions["reasoning"].score == 62.5 < scores.overall.high
    write_report(tmp_path / "report.html", {"model": evaluation})
    assert "剂量计算" in scores_text(scores) and "剂量计算" in (tmp_path / "report.html").read_text("utf-8")


def test_the_checker_and_the_baseline_know_the_kind(suite, answers):
    assert check_answers(suite, answers).datasets["Doses"].unreadable == 1
    [guess] = asyncio.run(BaselineModel(0).answer([suite.files["Doses"].rows[0].question(DOSES)]))
    assert guess.text in ("100 mg", "250 mg", "500 mg")
