import hashlib
import json
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from builders import cli, exam, jsonl, read_jsonl, write

import medbench
from medbench.building.fetching import download, published
from medbench.building.fetching.published import PublishedFile, Repository
from medbench.cli.fetch import fetch
from medbench.errors import InputError

OPEN, UNSTATED = Repository("a/open", "c0ffee", "Apache-2.0"), Repository("b/unstated", "decade", None)
CASES = json.dumps([{"description": "趾痛", "QA_pairs": [{"question": "何病？", "answer": "痛风"}]}]).encode()
EXAMS = jsonl(
    {"question": f"趾痛{at}天，何病？", "options": "(A) 痛风\n(B) 龋齿", "answer": "(A)", "source": source}
    for at, source in enumerate(["ours", "theirs", "theirs"])
).encode()
ADVICE = jsonl([{"type": "CheckupQA", "question": "尿酸高呢？", "reference_answer": "少饮酒"}]).encode()
CASES_PATH, EXAMS_PATH = "/a/open/c0ffee/data/cases.json", "/a/open/c0ffee/exams.jsonl"
BODIES = {CASES_PATH: CASES, EXAMS_PATH: EXAMS, "/b/unstated/decade/advice.jsonl": ADVICE}
STALL = object()


def pinned(repository, path, dataset, data, **more):
    return PublishedFile(
        repository, path, dataset, "made up", len(data), hashlib.sha256(data).hexdigest(), **more
    )


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.bodies.get(self.path)
        if body is STALL:
            self.server.closing.wait(10)
        elif body is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked, server.bodies, server.closing = [], dict(BODIES), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def suite(tmp_path, monkeypatch):
    files = (
        pinned(OPEN, "data/cases.json", "CMB-Clin", CASES, is_stand_in=False),
        pinned(OPEN, "exams.jsonl", "Med-Exam", EXAMS, licensed_source="ours"),
        pinned(UNSTATED, "advice.jsonl", "MedHC", ADVICE),
    )
    monkeypatch.setattr(published, "FILES", files)
    return tmp_path / "suite"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def counts(suite):
    return {name: one.questions for name, one in medbench.score(suite, suite).datasets.items()}


def test_only_licensed_questions_are_fetched_and_the_rest_is_explained(mirror, suite, capsys):
    fetch(suite, mirror.url)
    assert counts(suite) == {"Med-Exam": 1, "CMB-Clin": 1} and mirror.asked == [CASES_PATH, EXAMS_PATH]
    printed, progress = capsys.readouterr()
    assert "downloading: 2/2 a/open exams.jsonl" in progress
    assert printed.splitlines()[2].split() == ["CMB-Clin", "1", "1", "no", "a/open", "Apache-2.0"]
    assert "(--include-unlicensed takes them): MedHC, 2 more for Med-Exam." in printed
    assert f"medbench import CMeEE_dev.json --dataset CMeEE --out {suite}" in printed
    assert "Missing, with no public source: SMDoc, DBMHG, MedMC," in printed
    credits = (suite / "SOURCES.md").read_text("utf-8")
    assert (
        "github.com/a/open" in credits and "Apache-2.0 for ours rows" in credits and "unstated" not in credits
    )


def test_the_flag_adds_the_rest_which_then_stays_with_its_credit(mirror, suite):
    suite.mkdir()
    (suite / "SOURCES.md").write_text("Our own questions.\n")
    for include_unlicensed in (False, True, False):
        fetch(suite, mirror.url, include_unlicensed)
    assert counts(suite) == {"Med-Exam": 3, "MedHC": 1, "CMB-Clin": 1}
    credits = (suite / "SOURCES.md").read_text("utf-8")
    assert (
        credits.startswith("Our own questions.\n") and credits.count("## ") == 3 and "none stated" in credits
    )


def test_fetching_twice_asks_for_nothing_and_changes_nothing(mirror, suite):
    fetch(suite, mirror.url, True)
    before = contents(suite)
    fetch(suite, mirror.url, True)
    assert contents(suite) == before and len(mirror.asked) == 3


def test_a_damaged_cache_is_downloaded_again(mirror, suite, tmp_path):
    fetch(suite, mirror.url)
    kept = tmp_path / "cache" / "medbench" / hashlib.sha256(CASES).hexdigest()
    kept.write_bytes(CASES[:-1])
    fetch(suite, mirror.url)
    assert mirror.asked == [CASES_PATH, EXAMS_PATH, CASES_PATH] and kept.read_bytes() == CASES


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (None, "HTTP 404"),
        (EXAMS.replace(b"(A)", b"(B)"), "its SHA-256 differs"),
        (EXAMS[:10], f"10 of {len(EXAMS)} bytes came"),
        (EXAMS * 20, f"over {len(EXAMS)} bytes came"),
    ],
    ids=["missing", "altered", "cut", "too long"],
)
def test_one_bad_file_leaves_no_suite_and_the_good_ones_cached(mirror, suite, body, cause):
    mirror.bodies[EXAMS_PATH] = body
    with pytest.raises(InputError, match=f"^{mirror.url}{EXAMS_PATH}: .*{cause}"):
        fetch(suite, mirror.url)
    assert not suite.exists() and [*contents(download.cache_folder()).values()] == [CASES]


@pytest.mark.parametrize(
    ("limit", "seconds", "body", "cause"),
    [("SILENCE_SECONDS", 0.05, STALL, "timed out"), ("FILE_SECONDS", 0, CASES, "not finished in 0 seconds")],
    ids=["silent", "slow"],
)
def test_a_download_does_not_wait_for_ever(mirror, suite, monkeypatch, limit, seconds, body, cause):
    monkeypatch.setattr(download, limit, seconds)
    mirror.bodies[CASES_PATH] = body
    with pytest.raises(InputError, match=cause):
        fetch(suite, mirror.url)


def test_an_unlabelled_download_is_not_added_to(mirror, suite):
    before = contents(write(suite, {"Med-Exam": exam(2, None)}))
    with pytest.raises(InputError, match="without gold"):
        fetch(suite, mirror.url)
    assert contents(suite) == before


def test_a_mirror_may_be_a_prefix_before_another_url(mirror, suite):
    mirror.bodies = {f"/{mirror.url}{path}": body for path, body in BODIES.items()}
    fetch(suite, f"{mirror.url}/{mirror.url}/")
    assert mirror.asked == [f"/{mirror.url}{CASES_PATH}", f"/{mirror.url}{EXAMS_PATH}"]


def test_the_environments_proxy_is_used(mirror, suite, monkeypatch):
    monkeypatch.setenv("http_proxy", mirror.url)
    # Only a proxy is asked for the whole URL.
    mirror.bodies = {f"{mirror.url}{path}": body for path, body in BODIES.items()}
    fetch(suite, mirror.url)
    assert mirror.asked == [f"{mirror.url}{CASES_PATH}", f"{mirror.url}{EXAMS_PATH}"]


@pytest.mark.parametrize(
    "given",
    ["", "mirror", "file:///tmp", "http://", "http://me:secret@host", "http://host:x", "http://host/?a"],
)
def test_a_mirror_must_be_a_plain_web_address(given):
    with pytest.raises(InputError, match=r"^--mirror must be") as raised:
        download.base_url(given)
    assert "secret" not in str(raised.value)


def test_without_a_mirror_the_url_is_githubs():
    file = replace(pinned(OPEN, "", "MedHC", ADVICE), path="data/a b.json")
    url = download.url_of(file, download.base_url(None))
    assert url == "https://raw.githubusercontent.com/a/open/c0ffee/data/a%20b.json"


def test_the_published_files_make_a_suite(mirror, real_data, tmp_path):
    copies = {hashlib.sha256(data).hexdigest(): data for data in contents(real_data / "public").values()}
    mirror.bodies = {download.url_of(file, ""): copies[file.sha256] for file in published.FILES}

    def fetched(*flags):
        done = cli("fetch", "--out", tmp_path / "suite", "--mirror", mirror.url, *flags)
        assert done.returncode == 0, done.stderr
        return {path.parent.name: len(read_jsonl(path)) for path in (tmp_path / "suite").rglob("*.jsonl")}

    licensed = {"CMB-Clin": 208, "Med-Exam": 2000, "MedSafety": 100, "DrugCA": 50, "MedSpeQA": 100}
    assert fetched() == licensed
    assert fetched("--include-unlicensed") == {
        **licensed,
        **dict.fromkeys(["MedHG", "DBMHG", "MedTreat", "MedHC"], 150),
        "Med-Exam": 8759,
    }
