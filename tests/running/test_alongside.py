"""Packing and checking in a second process, while the model is asked, gives what doing so afterwards does."""

import signal
import subprocess
import sys
import time
import zipfile

import pytest
from builders import exam, read_zip, row, write
from job_helpers import wait_until
from scripted_endpoint import ScriptedEndpoint, completion, error

import medbench
from medbench.running import closing
from medbench.running.alongside import packer
from medbench.scoring import parallel

ODD_REPLIES = ["A", "", "<think>想</think>B", "<think>没想完", "甲\u2028乙\ud83d", '[{"主体词"', "Error: 500"]


@pytest.fixture(autouse=True)
def packed_afterwards(monkeypatch):
    """Every suite is large enough, and this lists the zips that the run had to pack for itself."""
    paths, write_submission = [], closing.write_submission
    monkeypatch.setattr(packer, "ALONGSIDE_FROM_ROWS", 0)
    monkeypatch.setattr(packer, "_BATCH_BYTES", 1_000)
    monkeypatch.setattr(packer, "_STALLED_SECONDS", 60)
    monkeypatch.setattr(packer, "_cores", lambda: 2)
    monkeypatch.setattr(
        closing, "write_submission", lambda path, *rest: (paths.append(path), write_submission(path, *rest))
    )
    return paths


@pytest.fixture
def workers(monkeypatch):
    started, start = [], packer._start_worker
    monkeypatch.setattr(packer, "_start_worker", lambda: started.append(start()) or started[-1])
    return started


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "suite", {"Med-Exam": exam(40, None), "MedHC": [row("甲"), row("乙")]})


def odd_reply(prompt):
    return ODD_REPLIES[len(prompt) % len(ODD_REPLIES)]


def assert_as_afterwards(suite, model, result, monkeypatch):
    packed = result.submission.read_bytes()
    monkeypatch.setattr(packer, "ALONGSIDE_FROM_ROWS", 10**9)
    again = medbench.run(suite, model, result.folder)
    assert (again.check, again.submission.read_bytes()) == (result.check, packed)


@pytest.mark.parametrize("model", ["baseline", odd_reply])
def test_the_zip_and_the_check_are_the_same(model, tmp_path, monkeypatch, packed_afterwards):
    result = medbench.run("sample", model, tmp_path / "run")
    assert not packed_afterwards and result.scores
    assert_as_afterwards("sample", model, result, monkeypatch)


@pytest.mark.parametrize("download", ["v2", "v4/MedBench_LLM"])
def test_they_are_the_same_for_real_downloads(download, real_data, tmp_path, monkeypatch, packed_afterwards):
    suite = real_data / "official" / download
    result = medbench.run(suite, odd_reply, tmp_path / "run")
    assert not packed_afterwards and result.check.problems
    assert_as_afterwards(suite, odd_reply, result, monkeypatch)


def test_empty_answers_to_a_key_of_points_alone_are_not_taken_for_the_gold(tmp_path, monkeypatch):
    suite = write(tmp_path / "suite", {"MedHC": [{"question": "甲", "points": ["休息"]}]})

    def silent(_):
        return ""

    result = medbench.run(suite, silent, tmp_path / "run")
    assert [problem.level for problem in result.check.problems] == ["error"]
    assert_as_afterwards(suite, silent, result, monkeypatch)


def test_a_row_that_is_asked_again_is_packed_with_its_new_reply(suite, tmp_path, packed_afterwards):
    replies = {"第1题": [error(400, "no"), "B"], "第2题": [completion("一", "length"), "C"]}

    def script(request):
        return replies.get(request.prompt.split()[0], ["A"]).pop(0)

    with ScriptedEndpoint(script) as server:
        run = {"out": tmp_path / "run", "endpoint": medbench.Endpoint(base_url=server.url)}
        assert medbench.run(suite, "m", settings=medbench.Settings(max_tokens=5), **run).submission is None
        result = medbench.run(suite, "m", settings=medbench.Settings(max_tokens=9), **run)
    answers = [one["answer"] for one in read_zip(result.submission)["MedBench/Med-Exam_test.jsonl"]]
    assert answers[:3] == ["B", "C", "A"] and not packed_afterwards


def test_a_cut_reply_that_later_proves_to_be_reasoning_is_not_packed(suite, tmp_path, monkeypatch):
    packers, follow = [], packer.Packer.follow
    monkeypatch.setattr(packer.Packer, "follow", lambda *given: (packers.append(given[0]), follow(*given)))

    def script(request):
        if request.prompt.startswith("第1题"):
            return completion("先想一想", "length")
        if request.prompt != "乙":
            return "A"
        wait_until(lambda: packers[0]._sent)
        return "想好了</think>休息"

    with ScriptedEndpoint(script) as server:
        result = medbench.run(suite, "m", tmp_path / "run", endpoint=medbench.Endpoint(base_url=server.url))
    assert read_zip(result.submission)["MedBench/Med-Exam_test.jsonl"][0]["answer"] == ""


def test_a_row_that_is_not_strict_json_is_still_reported(tmp_path):
    suite = write(tmp_path / "suite", {"MedHC": [row("甲"), row("乙", source=float("nan"))]})
    result = medbench.run(suite, "baseline", tmp_path / "run")
    assert [(problem.level, problem.line) for problem in result.check.problems] == [("error", 2)]


def test_a_killed_worker_costs_nothing(suite, tmp_path, monkeypatch, workers, packed_afterwards):
    def model(prompt):
        if prompt.startswith("第20题"):
            workers[0].kill()
        return "A"

    result = medbench.run(suite, model, tmp_path / "run")
    assert packed_afterwards == [result.submission]
    assert_as_afterwards(suite, model, result, monkeypatch)


def test_a_worker_that_stands_still_is_not_waited_for(
    suite, tmp_path, monkeypatch, workers, packed_afterwards
):
    monkeypatch.setattr(packer, "_STALLED_SECONDS", 0.05)
    result = medbench.run(suite, lambda _: workers[0].send_signal(signal.SIGSTOP) or "A", tmp_path / "run")
    assert packed_afterwards == [result.submission] and result.check.ok


def test_a_worker_that_dies_while_it_hands_over_leaves_no_half_zip(suite, tmp_path, monkeypatch):
    script = "import pickle, sys; sys.stdin.buffer.read(); pickle.dump(('check', 9), sys.stdout.buffer)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    monkeypatch.setattr(
        packer, "_start_worker", lambda: subprocess.Popen([sys.executable, "-c", script], **pipes)
    )
    result = medbench.run(suite, "baseline", tmp_path / "run")
    assert result.check.ok and zipfile.ZipFile(result.submission).testzip() is None


def test_a_long_backlog_is_left_to_all_the_cores(suite, tmp_path, monkeypatch, packed_afterwards):
    feed = packer.Packer._feed

    def feed_late(self, *given):
        self._asking_ended.wait()
        time.sleep(0.5)
        feed(self, *given)

    monkeypatch.setattr(packer.Packer, "_feed", feed_late)
    monkeypatch.setattr(parallel, "PARALLEL_FROM_ROWS", 10)
    assert packed_afterwards == [medbench.run(suite, "baseline", tmp_path / "run").submission]


def test_the_worker_ends_with_a_run_that_is_stopped(suite, tmp_path, workers):
    with ScriptedEndpoint(lambda _: error(401, "wrong key")) as server, pytest.raises(medbench.ModelError):
        medbench.run(suite, "m", tmp_path / "run", endpoint=medbench.Endpoint(base_url=server.url))
    assert workers[0].poll() is not None
    assert {path.name for path in (tmp_path / "run").iterdir()} <= {".lock", "run.json", "replies.jsonl"}


def test_the_worker_ends_by_itself_when_the_run_is_gone():
    with packer._start_worker() as worker:
        output, _ = worker.communicate(timeout=60)
    assert worker.returncode == 1 and output == b""


def test_a_file_in_the_current_folder_is_not_imported(suite, tmp_path, monkeypatch, packed_afterwards):
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert medbench.run(suite, "baseline", "run").check.ok and not packed_afterwards


def test_a_program_that_embeds_python_is_not_started_again(suite, tmp_path, monkeypatch, workers):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "ward-app"))
    assert medbench.run(suite, "baseline", tmp_path / "run").check.ok and workers == [None]


def test_a_zip_that_is_handed_over_short_is_not_used(suite, tmp_path, monkeypatch, packed_afterwards):
    monkeypatch.setattr(packer.shutil, "copyfileobj", lambda source, target: target.write(source.read()[9:]))
    result = medbench.run(suite, "baseline", tmp_path / "run")
    assert packed_afterwards and zipfile.ZipFile(result.submission).testzip() is None


def test_a_dataset_whose_name_reads_back_otherwise_is_still_reported(tmp_path):
    suite = write(tmp_path / "suite", {"ward\\one": [row("甲")]})
    result = medbench.run(suite, "baseline", tmp_path / "run")
    assert not result.check.ok and result.check == medbench.check(suite, result.submission)
