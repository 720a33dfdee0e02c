"""The check that ends a run is the one that `medbench check` gives on its zip."""

import pytest
from builders import read_zip, row, write
from scripted_endpoint import ScriptedEndpoint, completion

import medbench
from medbench.suites import limits

ODD_REPLIES = ["A", "", "<think>想</think>B", "<think>没想完", "甲\u2028乙\ud83d", '[{"主体词"', "Error: 500"]


def odd_reply(prompt):
    return ODD_REPLIES[len(prompt) % len(ODD_REPLIES)]


def checked_run(suite, model, tmp_path, **options):
    result = medbench.run(suite, model, tmp_path / "run", **options)
    assert result.check == medbench.check(suite, result.submission)
    return result.check


@pytest.mark.slow
@pytest.mark.parametrize("model", ["baseline", odd_reply])
def test_on_the_sample(model, tmp_path):
    assert len(checked_run("sample", model, tmp_path).datasets) == 20


@pytest.mark.slow
def test_on_a_run_that_is_packed_incomplete(tmp_path):
    assert checked_run("sample", "baseline", tmp_path, limit=1, allow_incomplete=True).problems


@pytest.mark.parametrize("download", ["v2", "v4/MedBench_LLM"])
def test_on_real_downloads(download, real_data, tmp_path):
    assert checked_run(real_data / "official" / download, odd_reply, tmp_path).problems


def test_a_row_that_is_not_strict_json_is_reported(tmp_path):
    suite = write(tmp_path / "suite", {"MedHC": [row("甲"), row("乙", source=float("nan"))]})
    problems = checked_run(suite, "baseline", tmp_path).problems
    assert [(problem.level, problem.line) for problem in problems] == [("error", 2)]


def test_a_dataset_whose_name_reads_back_otherwise_is_reported(tmp_path):
    suite = write(tmp_path / "suite", {"ward\\one": [row("甲")]})
    assert not checked_run(suite, "baseline", tmp_path).ok


def test_a_row_that_its_answer_takes_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 200)
    suite = write(tmp_path / "suite", {"MedHC": [row("甲")]})
    with pytest.raises(medbench.InputError, match="line 1: a row over the limit"):
        medbench.run(suite, lambda _: "休息" * 200, tmp_path / "run")


def test_empty_answers_to_a_key_of_points_alone_are_not_taken_for_the_gold(tmp_path):
    suite = write(tmp_path / "suite", {"MedHC": [{"question": "甲", "points": ["休息"]}]})
    result = medbench.run(suite, lambda _: "", tmp_path / "run")
    assert [problem.level for problem in result.check.problems] == ["error"]


def test_a_cut_reply_that_later_proves_to_be_reasoning_is_not_packed(tmp_path):
    suite = write(tmp_path / "suite", {"MedHC": [row("甲"), row("乙")]})
    replies = {"甲": completion("先想一想", "length"), "乙": "想好了</think>休息"}
    with ScriptedEndpoint(lambda request: replies[request.prompt]) as server:
        endpoint = medbench.Endpoint(base_url=server.url)
        result = medbench.run(suite, "m", tmp_path / "run", endpoint=endpoint, concurrency=1)
    assert [one["answer"] for one in read_zip(result.submission)["MedBench/MedHC_test.jsonl"]] == ["", "休息"]
