import csv
import io
import re
from datetime import timedelta

import numpy as np
import pytest
from server.visitors import Visitor, add_result

from medbench.server import boards, intake, jobs, submissions
from medbench.server.context import open_context
from medbench.server.permissions import OPERATOR
from medbench.server.schema import Track, now
from medbench.server.submissions import Publication
from medbench.server.web import standings

PATH = "/boards/trial/leaderboard"


@pytest.fixture
def stranger(client):
    return Visitor(client.app)


@pytest.fixture
def enter(context, owner, board):
    def publish(name, score, organisation="Lab", is_open=True, billions=None, **result):
        id = add_result(context, owner, board, score, **result)
        submissions.publish(context, owner, id, Publication(name, organisation, is_open, billions))
        return id

    return publish


@pytest.fixture
def field(enter):
    enter("Beta", 80, "协和", False, safety=20)
    enter("alpha", 60, billions=70, safety=90)
    enter("Gamma", 58, billions=7, safety=50, partial=True)
    enter("Remote", 99, track=Track.API)


def shown(response):
    assert response.status_code == 200
    row = r'<td class="rank"><b>(.+?)</b>(<small>tied)?.*?<bdi>(.*?)</bdi>'
    return [f"{'=' * bool(tied)}{rank} {name}" for rank, tied, name in re.findall(row, response.text, re.S)]


VIEWS = {
    "": ["1 Beta", "=2 alpha", "=2 Gamma"],
    "order=ascending": ["=2 Gamma", "=2 alpha", "1 Beta"],
    "track=api": ["1 Remote"],
    "tab=safety": ["1 alpha", "2 Gamma", "3 Beta"],
    "sort=safety": ["1 alpha", "2 Gamma", "3 Beta"],
    "tab=safety&sort=MedSafety&order=ascending": ["3 Beta", "2 Gamma", "1 alpha"],
    "sort=model&order=ascending": ["=2 alpha", "1 Beta", "=2 Gamma"],
    "sort=parameters&order=ascending": ["=2 Gamma", "=2 alpha", "1 Beta"],
    "sort=parameters": ["=2 alpha", "=2 Gamma", "1 Beta"],
    "sort=published": ["=2 Gamma", "=2 alpha", "1 Beta"],
    "q=ＧＡＭ": ["=2 Gamma"],
    "q=协和": ["1 Beta"],
    "q=nobody": [],
    "weights=closed": ["1 Beta"],
    "weights=open&size=7": ["=2 Gamma"],
    "track=x&tab=x&sort=x&order=x&weights=x&size=nan&page=1e99": ["1 Beta", "=2 alpha", "=2 Gamma"],
}


def test_the_page_and_its_exports_show_the_view_asked_for(stranger, field):
    def as_json(query):
        entries = stranger.get(f"{PATH}.json?{query}").json()["entries"]
        return [f"{'=' * one['tied']}{one['rank']} {one['model_name']}" for one in entries]

    def as_csv(query):
        rows = csv.DictReader(io.StringIO(stranger.get(f"{PATH}.csv?{query}").content.decode("utf-8-sig")))
        return [f"{'=' * (one['tied'] == 'true')}{one['rank']} {one['model_name']}" for one in rows]

    assert {query: shown(stranger.get(f"{PATH}?{query}")) for query in VIEWS} == VIEWS
    assert {query: as_json(query) for query in VIEWS} == VIEWS
    assert {query: as_csv(query) for query in VIEWS} == VIEWS


def test_a_tab_shows_its_datasets_with_intervals_and_marks_partial_results(stranger, field):
    text = stranger.get(f"{PATH}?tab=safety").text
    assert ">MedSafety</a>" in text and "Med-Exam" not in text
    assert "90.0<small>88.0–92.0</small>" in text
    assert re.findall(r'(\w+)</bdi></a> <span class="flag">Partial', text) == ["Gamma"]


def test_entries_of_an_earlier_scorer_are_flagged_once_a_later_one_joins_them(stranger, enter):
    enter("before", 60, scorer=9)
    assert "Earlier scorer" not in stranger.get(PATH).text
    enter("after", 50, scorer=10)
    text = stranger.get(PATH).text
    assert re.findall(r'(\w+)</bdi></a>\s*<span class="flag">Earlier scorer', text) == ["before"]
    assert "Submit it again" in text


def test_only_uploads_are_paired_and_the_page_says_which_rule_it_used(stranger, enter):
    swing = np.linspace(-2, 2, 2000)
    for track in Track:
        for name, score in (("a", 61), ("b", 60)):
            enter(name, score, track=track, draws={"overall": score + swing})
    paired, apart = stranger.get(PATH), stranger.get(f"{PATH}?track=api")
    assert shown(paired) == ["1 a", "2 b"] and "on the same questions" in paired.text
    assert shown(apart) == ["=1 a", "=1 b"] and "intervals overlap" in apart.text


def test_really_scored_uploads_tie_only_with_their_like(stranger, context, owner, board, answers_zip):
    uploads = {
        name: intake.submit_upload(context, owner, "trial", io.BytesIO(answers_zip(board, right))).id
        for name, right in {"perfect": 1, "twin": 1, "poor": 0.25, "hopeless": 0}.items()
    }
    jobs.drain(context)
    for name, id in uploads.items():
        submissions.publish(context, owner, id, Publication(name, "Lab", True))
    assert shown(stranger.get("/")) == ["=1 perfect", "=1 twin", "=3 poor", "=3 hopeless"]
    assert "harmonic mean, so the 0 in" in stranger.get(f"/entries/{uploads['hopeless']}").text


def test_pages_follow_on_and_an_export_has_them_all(stranger, field, monkeypatch):
    monkeypatch.setattr("medbench.server.web.leaderboard_pages.PAGE_SIZE", 2)
    first = stranger.get(f"{PATH}?tab=safety")
    following = re.search(r'rel="next" href="(.+?)"', first.text)[1].replace("&amp;", "&")
    assert (shown(first), shown(stranger.get(following))) == (["1 alpha", "2 Gamma"], ["3 Beta"])
    assert len(stranger.get(f"{PATH}.json?page=2").json()["entries"]) == 3


def test_a_second_click_on_a_heading_turns_the_order_round():
    assert standings.View(page=3).sorting("safety") == "?sort=safety"
    assert standings.View(sort="safety").sorting("safety") == "?sort=safety&order=ascending"
    assert standings.View(sort="safety", order="ascending").sorting("overall") == "?"


def test_every_change_shows_at_once_even_from_another_process(stranger, context, database, owner, enter):
    first = enter("first", 50)
    assert shown(stranger.get("/")) == ["1 first"]
    second = enter("second", 70)
    assert shown(stranger.get("/")) == ["1 second", "2 first"]
    submissions.publish(context, owner, first, Publication("renamed", "Lab", True))
    assert shown(stranger.get("/")) == ["1 second", "2 renamed"]
    with open_context(context.folder, database) as elsewhere:
        submissions.set_hidden(elsewhere, OPERATOR, second, True)
    assert shown(stranger.get("/")) == ["1 renamed"]
    submissions.unpublish(context, owner, first)
    assert shown(stranger.get("/")) == []
    assert [stranger.get(f"/entries/{id}").status_code for id in (first, second)] == [404, 404]


def test_an_unchanged_board_is_not_ranked_again(stranger, field, monkeypatch):
    before = shown(stranger.get("/"))
    monkeypatch.setattr(standings, "rank", None)
    assert shown(stranger.get("/")) == before


def test_a_model_s_page_names_those_it_cannot_be_told_from(stranger, field):
    text = stranger.get("/entries/2").text
    assert "Tied at rank 2 of 3" in text
    assert re.findall(r'href="/entries/\d+"><bdi>(\w+)', text) == ["Gamma"]


def test_names_stay_text(stranger, enter):
    name, organisation = '<script>alert("x")</script>', "=HYPERLINK(A1)"
    id = enter(name, 50, organisation)
    for path in ("/", f"/entries/{id}", f'{PATH}?q="><script>'):
        assert "<script>" not in stranger.get(path).text
    assert "&lt;script&gt;alert" in stranger.get("/").text
    row = next(csv.DictReader(io.StringIO(stranger.get(f"{PATH}.csv").text)))
    assert (row["model_name"], row["organisation"]) == (name, f"'{organisation}")
    assert (row["MedSafety"], row["overall_low"]) == ("50", "48")
    assert stranger.get(f"{PATH}.json").json()["entries"][0]["organisation"] == organisation


def test_the_front_page_shows_the_open_board_and_lists_the_closed(stranger, context, make_board):
    assert "No board has opened yet" in stranger.get("/").text
    make_board("current")
    make_board("over")
    make_board("coming", opens_at=now() + timedelta(days=1))
    boards.close_board(context, OPERATOR, "over")
    current, history = stranger.get("/").text.split("Past boards")
    assert "<h1><bdi>current" in current and "/boards/over/leaderboard" in history
    assert "coming" not in current + history


def test_what_the_board_lacks_is_said_once_and_marks_no_entry(stranger, context, owner, board, answers_zip):
    id = intake.submit_upload(context, owner, "trial", io.BytesIO(answers_zip(board))).id
    jobs.drain(context)
    assert not submissions.publish(context, owner, id, Publication("whole", "Lab", True)).scores["partial"]
    for path in (PATH, "/boards/trial", f"/entries/{id}"):
        text = stranger.get(path).text
        assert text.count("This board lacks part of edition v1") == 1 and "Partial result" not in text
        absent = re.search("Datasets left out: (.*)", text)[1]
        assert "MedHC" in absent and "MedSafety" not in absent


def test_a_whole_board_lacks_nothing_and_a_missing_metric_is_named(stranger, make_board):
    make_board("whole", datasets=None)
    make_board("later", datasets=["MedSafety", "MedHC"], edition="v4")
    assert "This board lacks" not in stranger.get("/boards/whole").text
    assert "Metrics left out: judge" in stranger.get("/boards/later").text


def test_unjudged_rows_are_counted_wherever_an_entry_shows(stranger, enter):
    enter("whole", 70)
    id = enter("tripped", 50, partial=True, unjudged=3)
    for path in (PATH, f"/entries/{id}"):
        assert re.findall(r"Unjudged rows: (\d+)", stranger.get(path).text) == ["3"]
    assert [one["unjudged"] for one in stranger.get(f"{PATH}.json").json()["entries"]] == [0, 3]
    rows = csv.DictReader(io.StringIO(stranger.get(f"{PATH}.csv").text))
    assert [one["unjudged"] for one in rows] == ["0", "3"]


def test_a_ranking_freezes_7_days_after_closing(
    stranger, context, owner, password, board, enter, bearer, monkeypatch
):
    closed_at = boards.close_board(context, OPERATOR, "trial").closes_at
    monkeypatch.setattr("medbench.server.schema.now", lambda: closed_at + timedelta(days=7, seconds=-1))
    public, private = enter("first", 50), enter("withdrawn", 90)
    submissions.unpublish(context, owner, private)

    monkeypatch.setattr("medbench.server.schema.now", lambda: closed_at + timedelta(days=7))
    body, headers = {"model_name": "late", "organisation": "Lab", "open_weights": True}, bearer(owner)
    for method, id in (("PUT", private), ("PUT", public), ("DELETE", public)):
        response = stranger.request(
            method, f"/api/v1/submissions/{id}/publication", json=body, headers=headers
        )
        assert (response.status_code, response.json()["error"]) == (409, "board_frozen")
    visitor = Visitor(stranger.app).log_in("owner", password)
    text = visitor.get(f"/submissions/{public}").text
    assert "ranking is final" in text and "/withdraw" not in text
    assert visitor.send_form(f"/submissions/{public}/withdraw").status_code == 409
    assert shown(stranger.get(PATH)) == ["1 first"]
    submissions.set_hidden(context, OPERATOR, public, True)
    assert shown(stranger.get(PATH)) == []
