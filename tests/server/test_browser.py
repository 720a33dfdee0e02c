"""A participant's whole way, in a real browser against `medbench serve`."""

import re
import subprocess
import sys
import zipfile

import pytest

import medbench
from medbench.server import site
from medbench.server.permissions import OPERATOR

pytestmark = pytest.mark.browser


@pytest.fixture
def address(context, database):
    command = [sys.executable, "-m", "medbench", "serve", "--data", context.folder, "--port", "0"]
    command += ["--database", database] if database else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def test_from_sign_up_to_the_leaderboard(page, address, context, make_board, answers_zip, password, tmp_path):
    board = make_board(datasets=None)
    site.set_open_signup(context, OPERATOR, True)
    blocked = []
    page.on("console", lambda message: "Content Security" in message.text and blocked.append(message.text))

    page.goto(f"{address}/?lang=zh")
    page.get_by_role("link", name="English").click()
    page.get_by_role("link", name="Sign up").click()
    page.get_by_label("User name").fill("华佗")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign up").click()

    page.get_by_role("link", name="Take part").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the questions").click()
    questions = tmp_path / download.value.suggested_filename
    download.value.save_as(questions)

    def upload(path):
        page.get_by_label("Submission zip").set_input_files(path)
        page.get_by_role("button", name="Upload").click()

    answers = tmp_path / "answers.zip"
    answers.write_bytes(answers_zip(board))
    assert medbench.check(questions, answers).ok
    with zipfile.ZipFile(answers) as whole, zipfile.ZipFile(tmp_path / "short.zip", "w") as short:
        for member in whole.namelist():
            if "Med-Exam" not in member:
                short.writestr(member, whole.read(member))
    upload(tmp_path / "short.zip")
    assert "Med-Exam" in page.get_by_role("alert").inner_text()
    assert "5 today, 50 in total" in page.locator("#quota").inner_text()

    expected = medbench.score(context.key_of(board), answers)
    upload(answers)
    assert page.locator("#overall").inner_text(timeout=120_000) == f"{expected.overall.score:.1f}"
    assert page.request.get(f"{address}/boards/trial/leaderboard.json").json()["entries"] == []

    name = "<img src=x onerror=alert(1)> 扁鹊"
    page.get_by_label("Model name").fill(name)
    page.get_by_label("Organisation").fill("A hospital")
    page.get_by_label("Billions of parameters").fill("0.5")
    page.get_by_label("Weights").select_option("open")
    page.get_by_role("button", name="Publish").click()
    page.get_by_role("button", name="Log out").click()

    row = page.locator(".board tbody tr").inner_text()
    assert name in row and f"{expected.overall.score:.1f}" in row and "0.5B" in row
    (entry,) = page.request.get(f"{address}/boards/trial/leaderboard.json").json()["entries"]
    scores = expected.to_dict()
    assert expected.overall.score > 0
    assert (entry["overall"], entry["dimensions"]) == (scores["overall"], scores["dimensions"])
    assert entry["datasets"] == {
        name: {"score": one.score, "low": one.low, "high": one.high}
        for name, one in expected.datasets.items()
    }

    page.set_viewport_size({"width": 375, "height": 700})
    for link in ("Knowledge", name):
        page.get_by_role("link", name=link).first.click()
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("svg.radar").is_visible()
    assert not blocked
