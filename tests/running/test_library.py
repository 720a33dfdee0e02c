import asyncio
import json
from functools import partial

import pytest
from builders import exam, read_zip, row, write

import medbench


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "suite", {"Med-Exam": exam(4)})


async def async_model(prompt):
    await asyncio.sleep(0)
    return "A"


class AsyncObject:
    async def __call__(self, prompt):
        return "A"


@pytest.mark.parametrize("model", [lambda _: "A", async_model, AsyncObject(), lambda p: async_model(p)])
@pytest.mark.parametrize("in_a_running_loop", [False, True])
def test_any_callable_is_a_model(suite, tmp_path, model, in_a_running_loop):
    def run():
        return medbench.run(suite, model, tmp_path / "run")

    async def notebook_cell():
        return run()

    result = asyncio.run(notebook_cell()) if in_a_running_loop else run()
    assert result.complete and result.scores.overall.score == 100
    assert json.loads((result.folder / "scores.json").read_bytes()) == result.scores.to_dict()
    assert medbench.score(suite, result.folder) == medbench.score(suite, result.submission) == result.scores


def test_an_error_crosses_from_the_run_to_a_notebook(suite, tmp_path):
    def model(prompt):
        raise medbench.ModelError("no credit")

    async def notebook_cell():
        medbench.run(suite, model, tmp_path / "run")

    with pytest.raises(medbench.ModelError, match="no credit"):
        asyncio.run(notebook_cell())


def test_an_exception_fails_its_row_and_its_text_is_kept_nowhere(suite, tmp_path):
    def model(prompt):
        if "第2题" in prompt:
            raise PermissionError("bad key sk-12345")
        return None if "第3题" in prompt else "A"

    result = medbench.run(suite, model, tmp_path / "run")
    assert (result.remaining, result.failed, result.submission, result.scores) == (
        {"Med-Exam": 2},
        2,
        None,
        None,
    )
    assert "PermissionError at test_library.py line" in result.notes[0]
    assert b"sk-12345" not in (result.folder / "replies.jsonl").read_bytes()
    assert medbench.score(suite, result.folder).datasets["Med-Exam"].outcomes == {"failed": 2, "right": 2}


def say(prompt, letter):
    return letter


def saying(letter):
    return lambda _: letter


@pytest.mark.parametrize(
    "models",
    [
        [lambda _: "A", lambda _: "B"],
        [partial(say, letter=letter) for letter in "AB"],
        [lambda _, letter=letter: letter for letter in "AB"],
        [saying("A"), saying("B")],
    ],
)
def test_another_function_does_not_resume_the_run(suite, tmp_path, models):
    medbench.run(suite, models[0], tmp_path / "run")
    assert medbench.run(suite, models[0], tmp_path / "run").asked == 0
    with pytest.raises(medbench.InputError, match="made with model"):
        medbench.run(suite, models[1], tmp_path / "run")


def test_the_zip_is_the_download_but_for_the_answers(tmp_path):
    rows = [{"others": {"id": 1}, "question": "问", "answer": None, "extra": [1.5]}] * 2
    suite = write(tmp_path / "MedBench" / "MedHC", {"MedHC": rows, "Ours": [{"question": "问"}]})
    result = medbench.run(suite, lambda _: "<think>想</think>\n答", tmp_path / "run")
    packed = read_zip(result.submission)
    assert packed == {
        "MedBench/MedHC_test.jsonl": [{**rows[0], "answer": "答"}] * 2,
        "MedBench/Ours_test.jsonl": [{"question": "问", "answer": "答"}],
    }
    assert list(packed["MedBench/MedHC_test.jsonl"][0]) == list(rows[0])
    assert (result.scores, result.notes) == (None, ["Not in the catalog, so not scored: Ours."])


@pytest.mark.slow
def test_the_baseline_is_seeded_and_blind_to_the_gold(tmp_path):
    def guesses(name, gold, seed):
        suite = write(tmp_path / name, {"Med-Exam": exam(400, gold), "MedHC": [row("头痛，怎么办", gold)]})
        result = medbench.run(
            suite, "baseline", tmp_path / f"{name}-run", settings=medbench.Settings(seed=seed)
        )
        return result, [one["answer"] for rows in read_zip(result.submission).values() for one in rows]

    result, first = guesses("one", "A", 1)
    assert first == guesses("two", "B", 1)[1] != guesses("three", "A", 2)[1]
    assert result.scores.datasets["Med-Exam"].score == pytest.approx(25, abs=6)


def test_every_guess_of_the_baseline_is_readable(tmp_path):
    scores = medbench.run("sample", "baseline", tmp_path).scores
    assert {verdict.outcome for verdict in scores.verdicts} == {"right", "partial", "wrong"}


def test_every_public_name_imports():
    assert all(getattr(medbench, name).__name__ == name for name in medbench.__all__)
