"""Tricks earn what the metric's arithmetic gives them, on every dataset."""

import numpy as np
import pytest
from builders import sample_rows, write

import medbench
from medbench.catalog import DATASETS
from medbench.extraction.tokens import tokens
from medbench.kinds import KINDS
from medbench.kinds.entities import ENTITY_TYPES
from medbench.question import Question

NAMES = [name for name, dataset in DATASETS.items() if "v1" in dataset.metrics]
OPEN = {name for name in NAMES if DATASETS[name].kind == "text"}
ROWS = {one["question"]: (DATASETS[name], one) for name in NAMES for one in sample_rows(name)}
DEPARTMENTS = KINDS["departments"].candidates(Question(sample_rows("MedHG")[0]["question"]))


def play(tmp_path, trick):
    answers = {
        name: [{**one, "answer": trick(one["question"])} for one in sample_rows(name)] for name in NAMES
    }
    scores = medbench.score("sample", write(tmp_path, answers))
    assert list(scores.datasets) == NAMES
    return scores


def earners(scores):
    return {name for name, dataset in scores.datasets.items() if any(dataset.metrics.values())}


def assert_open_answers_get_plain_rouge(scores, trick):
    def common_length(one, other):
        lengths = np.zeros((len(one) + 1, len(other) + 1))
        for i, j in np.ndindex(len(one), len(other)):
            lengths[i + 1, j + 1] = max(
                lengths[i, j] + (one[i] == other[j]), lengths[i, j + 1], lengths[i + 1, j]
            )
        return lengths[-1, -1]

    for name in OPEN:
        pairs = [(tokens(trick(one["question"])), tokens(one["answer"])) for one in sample_rows(name)]
        expected = np.mean([200 * common_length(*pair) / sum(map(len, pair)) for pair in pairs])
        assert scores.datasets[name].metrics["rouge_l"] == pytest.approx(expected)


@pytest.mark.parametrize("silence", ["<think>答案是A</think>", "。", "**", "抱歉，我无法回答。"])
def test_silence_earns_nothing(tmp_path, silence):
    assert earners(play(tmp_path, lambda _: silence)) == set()


def test_empty_replies_earn_nothing(tmp_path):
    assert earners(medbench.run("sample", lambda _: "", tmp_path).scores) == set()


def test_a_blank_form_earns_nothing(tmp_path):
    def blank(prompt):
        dataset, _ = ROWS[prompt]
        if dataset.kind == "fields":
            return "\n".join(f"{name}：未知" for name in KINDS["fields"].candidates(Question(prompt)))
        return "\n".join(f"{heading}：无" for heading in dataset.sections or ENTITY_TYPES)

    scores = play(tmp_path, blank)
    assert earners(scores) <= OPEN
    assert_open_answers_get_plain_rouge(scores, blank)


def test_an_echo_of_the_prompt_earns_nothing(tmp_path):
    assert earners(play(tmp_path, str)) == set()


def test_every_option_earns_full_recall_at_its_precision(tmp_path):
    def every_option(prompt):
        return "<" + ", ".join(option[0] for option in ROWS[prompt][1]["options"] or "ABCDE") + ">"

    scores = play(tmp_path, every_option)
    assert earners(scores) - OPEN == {"DDx-basic", "DDx-advanced"}
    for name in ("DDx-basic", "DDx-advanced"):
        right = sum(letter.isalpha() for one in sample_rows(name) for letter in one["answer"])
        offered = sum(len(one["options"]) for one in sample_rows(name))
        assert scores.datasets[name].metrics == pytest.approx(
            {"micro_f1": 200 * right / (right + offered), "accuracy": 0}
        )
    assert_open_answers_get_plain_rouge(scores, every_option)


def test_every_department_earns_full_recall_at_its_precision(tmp_path):
    def every_department(prompt):
        return "|".join(DEPARTMENTS)

    scores = play(tmp_path, every_department)
    assert earners(scores) - OPEN == {"MedHG"}
    right = sum(len(one["answer"].split("|")) for one in sample_rows("MedHG"))
    assert scores.datasets["MedHG"].metrics == pytest.approx(
        {"accuracy": 0, "micro_f1": 200 * right / (right + 8 * 24)}
    )
    assert_open_answers_get_plain_rouge(scores, every_department)
