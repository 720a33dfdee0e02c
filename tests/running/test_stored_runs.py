"""A run folder and a suite as the first release wrote them. They must never be made anew."""

import shutil
from pathlib import Path

from builders import answered, exam, row, write
from scripted_endpoint import ScriptedEndpoint

import medbench

STORED = Path(__file__).with_name("format_1")
OUTCOMES = ["right", "truncated", "filtered", "failed", "failed", "wrong", "right"]


def test_a_stored_run_is_scored():
    assert [one.outcome for one in medbench.score(STORED / "suite", STORED / "run").verdicts] == OUTCOMES


def test_its_digests_still_find_their_questions(tmp_path):
    suite = write(
        tmp_path, {"Med-Exam": answered(exam(6)[::-1], *"AAAAAA"), "MedHC": [row("发热怎么办", "多喝水")]}
    )
    assert [one.outcome for one in medbench.score(suite, STORED / "run").verdicts][:6] == OUTCOMES[5::-1]


def test_a_stored_run_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    with ScriptedEndpoint(lambda _: "A") as server:
        endpoint = medbench.Endpoint(base_url=server.url)
        result = medbench.run(
            STORED / "suite", "m", run, endpoint=endpoint, settings=medbench.Settings(seed=1)
        )
    assert [request.prompt[:3] for request in server.requests] == ["第5题"] and result.complete
