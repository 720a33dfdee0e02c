from dataclasses import replace

import msgspec
import pytest
from builders import answered, exam, row, write

import medbench
from medbench.reports.html.report import write_report
from medbench.scoring.scope import scope_of
from medbench.scoring.scorer import evaluate_all
from medbench.suites.suite import load_suite

pytestmark = pytest.mark.browser

MARKUP = '</script><script>window.ran = 1</script><img src="x.png" onerror="window.ran = 1"><!--\u2028'
NAME = "<b>second</b></script>"


@pytest.fixture
def models(tmp_path):
    suite = {"Med-Exam": exam(12), "MedHC": [row("感冒了怎么办", "多喝水，注意休息")]}
    replies = {
        "a": {"Med-Exam": ["<think>想一想</think>B", *"A" * 11], "MedHC": [MARKUP + "\ud800"]},
        "b": {"Med-Exam": "A" * 9 + "CCC", "MedHC": ["多喝水"]},
    }
    sources = [
        write(tmp_path / model, {name: answered(rows, *given[name]) for name, rows in suite.items()})
        for model, given in replies.items()
    ]
    found = evaluate_all(scope_of(load_suite(write(tmp_path / "suite", suite)), None), sources)
    return {"first": found["a"], NAME: found["b"]}


def open_report(page, folder, models):
    write_report(folder / "report.html", models, "en")
    page.goto((folder / "report.html").as_uri())


def test_filters_combine_and_pages_turn(page, tmp_path, models):
    open_report(page, tmp_path, models)
    showing, headings = page.locator("#showing"), page.locator(".card h3 small")
    assert showing.inner_text() == "1–10 of 13"
    page.click("#next")
    assert headings.all_inner_texts() == ["row 11", "row 12", "row 1"]
    assert page.is_disabled("#next")
    page.select_option("#filter-dataset", "Med-Exam")
    page.select_option("#filter-outcome", "miss")
    assert headings.all_inner_texts() == ["row 1", "row 10", "row 11", "row 12"]
    page.select_option("#filter-model", label=NAME)
    page.select_option("#filter-outcome", "wrong")
    assert headings.all_inner_texts() == ["row 10", "row 11", "row 12"]
    page.fill("#filter-text", "第11题")
    assert page.locator(".read .extra, .gold .missed").all_inner_texts() == ["C", "A"]
    page.fill("#filter-text", "想一想")
    assert showing.inner_text() == "No row matches."
    page.select_option("#filter-model", label="first")
    assert page.inner_text(".reasoning .text") == "<think>想一想</think>"


def test_a_script_in_a_reply_stays_text_and_no_request_leaves(page, tmp_path, models):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    open_report(page, tmp_path, models)
    page.fill("#filter-text", "<SCRIPT>")
    assert page.text_content(".reply > .text").startswith(MARKUP)
    assert page.locator(".headline h2").all_inner_texts() == ["first", NAME]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)
    assert page.evaluate("window.ran") is None
    assert (requests, complaints) == ([page.url], [])


def test_the_policy_stops_a_script_that_is_not_the_page_s_own(page, tmp_path, models):
    open_report(page, tmp_path, models)
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None


def test_key_points_and_a_judgement_are_shown(page, tmp_path, models):
    bootstrap = models[NAME].bootstraps["MedHC"]
    judged = {
        "points": [{"point": "多喝水", "met": True}, {"point": "<i>休息</i>", "met": False}],
        "judgement": {"grade": 0, "reason": "漏了休息"},
    }
    [row] = bootstrap.tally.rows
    row = msgspec.structs.replace(row, verdict=replace(row.verdict, **judged))
    bootstrap.tally = replace(bootstrap.tally, rows=[row])
    open_report(page, tmp_path, {NAME: models[NAME]})
    page.select_option("#filter-dataset", "MedHC")
    assert page.locator(".points li").all_text_contents() == ["多喝水met", "<i>休息</i>missed"]
    assert page.locator(".judgement > *").all_inner_texts() == ["Judge: 0 of 5", "漏了休息"]


def test_nothing_overflows_a_phone_and_print_leaves_out_the_browser(page, tmp_path):
    run = medbench.run("sample", lambda _: "x" * 500, tmp_path, name="m" * 200)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((run.folder / "report.html").as_uri())
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(media="print")
    assert (page.is_visible(".radar"), page.is_visible("#questions")) == (True, False)
