import tracemalloc

import pytest
from builders import answered, exam, row, write
from pool import make_pool

import medbench
from medbench.scoring import parallel
from medbench.suites import spool


@pytest.mark.slow
@pytest.mark.parametrize("edition", ["v1", "v2"])
def test_all_cores_and_the_disk_give_the_same_results(tmp_path, monkeypatch, edition):
    pool = make_pool(tmp_path, 300)

    def results():
        scores = medbench.score(pool / "key", pool / "answers", edition=edition)
        return scores, medbench.check(pool / "questions", pool / "answers")

    alone = results()
    monkeypatch.setattr(parallel, "PARALLEL_FROM_ROWS", 0)
    monkeypatch.setattr(parallel, "_BATCH_ROWS", 7)
    monkeypatch.setattr(spool, "_MEMORY_BYTES", 5_000)
    assert results() == alone and 0 < alone[0].datasets["CMeEE"].score < 100


def test_a_workers_error_still_names_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "PARALLEL_FROM_ROWS", 0)
    suite = write(tmp_path, {"Med-Exam": answered(exam(2), "A", "待定")})
    with pytest.raises(medbench.InputError, match="line 2: the gold"):
        medbench.score(suite, suite)


@pytest.mark.slow
def test_a_run_does_not_hold_its_questions_or_replies_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_BATCH_BYTES", 200_000)
    suite = write(tmp_path / "suite", {"Ours": [row(f"{number}" + "q" * 50_000) for number in range(300)]})

    async def model(prompt):
        return prompt

    medbench.run(suite, model, tmp_path / "warm", limit=1, allow_incomplete=True)
    tracemalloc.start()
    result = medbench.run(suite, model, tmp_path / "run")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.check.ok and peak < 300 * 50_000


def test_a_suite_edited_during_a_run_is_packed_as_it_was_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_MEMORY_BYTES", 10)
    suite = write(tmp_path / "suite", {"Med-Exam": exam(3)})
    result = medbench.run(suite, lambda _: write(suite, {"Med-Exam": exam(1, "B")}) and "A", tmp_path / "run")
    assert (result.rows, result.scores.overall.score) == (3, 100)
