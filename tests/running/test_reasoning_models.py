"""A model's thinking is kept in the journal, and neither scored nor packed."""

import pytest
from builders import cli, exam, read_zip, write
from scripted_endpoint import ScriptedEndpoint, completion

import medbench

THOUGHT = "答案是B吗"
WARNING = "may all be reasoning"


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "suite", {"Med-Exam": exam(3)})


@pytest.mark.parametrize(
    "reply",
    [
        f"<unused94>thought\n{THOUGHT}<unused95>A",
        f"<|channel>thought\n{THOUGHT}<channel|>A<turn|>",
        f"<think>{THOUGHT}</think><|begin_of_box|>A<|end_of_box|>",
        f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant<|channel|>final<|message|>A",
    ],
    ids=["MedGemma", "Gemma 4", "GLM", "gpt-oss"],
)
def test_the_answer_alone_is_scored_and_packed(suite, tmp_path, reply):
    result = medbench.run(suite, lambda _: reply, tmp_path / "run")
    [rows] = read_zip(result.submission).values()
    assert [row["answer"] for row in rows] == ["A"] * 3
    assert result.scores.overall.score == 100
    assert THOUGHT in (tmp_path / "run" / "replies.jsonl").read_text("utf-8")


def outputs(suite, out, script):
    with ScriptedEndpoint(script) as server:
        ran = cli("run", suite, "--model", "m", "--base-url", server.url, "--out", out)
    ends = [ran, cli("score", suite, out), cli("check", suite, out)]
    return [end.stdout + end.stderr for end in ends]


def test_every_command_warns_of_a_run_whose_replies_are_all_cut(suite, tmp_path):
    said = outputs(suite, tmp_path / "run", lambda _: completion(THOUGHT, "length"))
    assert [WARNING in text for text in said] == [True] * 3


@pytest.mark.parametrize(
    "script",
    [
        lambda request: completion("A", "stop" if request.number == 1 else "length"),
        lambda _: completion(f"{THOUGHT}</think>A，因为", "length"),
    ],
    ids=["one ends", "the reasoning is seen to end"],
)
def test_cut_replies_are_otherwise_answers(suite, tmp_path, script):
    assert not any(WARNING in text for text in outputs(suite, tmp_path / "run", script))
