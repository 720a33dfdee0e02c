import json
import sys

import pytest

from medbench.errors import ModelError
from medbench.metrics import bertscore
from medbench.metrics.bertscore import BertScorer

pytestmark = pytest.mark.torch

PAIRS = [
    ("多喝温水，注意休息。", "建议休息并多饮水。"),
    ("口服Amoxicillin 0.5g，每日3次，一周后复查CT。", "阿莫西林抗感染"),
    ("火车明早八点出发", "考虑急性阑尾炎，需要尽快手术。"),
]


@pytest.fixture(scope="module")
def scorer():
    return BertScorer()


def _of_the_package(pairs):
    package = pytest.importorskip("bert_score")
    layers = package.utils.model2layers[package.utils.lang2model["zh"]]
    replies, references = map(list, zip(*pairs, strict=True))
    return package.score(replies, references, model_type=BertScorer.MODEL, num_layers=layers)[2].tolist()


def test_agrees_with_the_package(scorer):
    assert scorer.f1(PAIRS) == pytest.approx(_of_the_package(PAIRS), abs=0.001)


def test_agrees_with_the_package_on_real_replies(scorer, real_data):
    def answers(side):
        path = real_data / "replies/promptcblue-qwen2.5-7b" / side / "MedDG_test.jsonl"
        return [json.loads(line)["answer"] for line in path.read_text(encoding="utf-8").splitlines()]

    pairs = [p for p in zip(answers("answers"), answers("suite"), strict=True) if 0 < len(p[0]) < 40][:20]
    assert scorer.f1(pairs) == pytest.approx(_of_the_package(pairs), abs=0.001)


def test_a_score_does_not_depend_on_its_batch(scorer, monkeypatch):
    together = scorer.f1(PAIRS)
    monkeypatch.setattr(bertscore, "_CHARACTERS_PER_GROUP", 1)
    assert scorer.f1(PAIRS) == pytest.approx(together, abs=1e-5)


def test_the_same_text_scores_1_and_an_empty_side_0(scorer):
    pairs = [("头痛\ud800", "头痛"), ("", "头痛"), ("头痛", " \n"), ("", "")]
    assert scorer.f1(pairs) == pytest.approx([1, 0, 0, 0], abs=1e-5)
    assert scorer.f1([]) == []


def test_text_past_the_window_counts(scorer):
    padding, reference = "今天天气晴朗。" * 75, "考虑急性阑尾炎，需要尽快手术。"
    stated, unstated = scorer.f1([(padding + reference, reference), (padding + "火车明早出发", reference)])
    assert stated > unstated + 0.05


def test_loading_prints_nothing(capfd):
    BertScorer()
    assert capfd.readouterr().out == ""


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModelError, match=r"\ABERTScore needs torch.*\[local].*\Z"):
        BertScorer()


def test_a_missing_model_is_one_line(monkeypatch, tmp_path):
    monkeypatch.setattr(BertScorer, "MODEL", str(tmp_path))
    with pytest.raises(ModelError, match=r"\Acannot load .* for BERTScore: .*\Z"):
        BertScorer()
