from dataclasses import replace

import pytest
from builders import cli, read_jsonl, row, score_rows

import medbench
from medbench import score_reply
from medbench.suites.answers import load_answers
from medbench.suites.suite import load_suite

STEM, DRUGS = "吗啡过量的解救药是", ["阿托品", "纳洛酮"]


def test_strings_in_and_a_verdict_out():
    assert score_reply(
        "med-exam", STEM, "B", "<think>A？</think>答案是纳洛酮", options=DRUGS
    ) == medbench.Verdict("Med-Exam", 1, "right", ["B"], ["B"], "答案是纳洛酮", score=100, rule="declared")


@pytest.mark.parametrize(
    ("dataset", "gold", "reply", "more", "outcome", "score"),
    [
        ("Med-Exam", "B", "阿托品", {"options": {"A": "阿托品", "B": "纳洛酮"}}, "wrong", 0),
        ("Med-Exam", "B", None, {}, "empty", 0),
        ("DDx-basic", ["A", "B"], "A", {}, "partial", 200 / 3),
        ("DDx-advanced", "AB", "A", {"edition": "v4"}, "partial", 0),
        ("CHIP-CTC", "Age", "Age or Diet", {}, "wrong", 0),
        ("MedHG", "疼痛门诊", "应该去疼痛门诊。", {"options": ["疼痛门诊", "骨科"]}, "right", 100),
        ("SMDoc", {"身高": "170", "体重": "60"}, "身高：170\n体重：65", {"edition": "v2"}, "partial", 50),
        ("MedHC", None, "多喝水。", {"points": ["多喝水", "卧床休息"], "edition": "v2"}, "partial", 50),
        ("MedHC", "多喝水，卧床休息。", "卧床休息；多喝水", {"edition": "v2"}, "right", 100),
        ("MedHC", "多喝水，卧床休息。", "吃点水果，别熬夜。", {"edition": "v4"}, "wrong", 0),
        ("MedDiag", "肺炎", "肺炎", {}, "right", 100),
    ],
)
def test_the_score_is_the_rows_own_under_the_metrics_that_count(dataset, gold, reply, more, outcome, score):
    verdict = score_reply(dataset, STEM, gold, reply, **more)
    assert (verdict.outcome, verdict.score) == (outcome, pytest.approx(score))


def test_a_row_scores_as_a_dataset_of_that_row_alone(tmp_path):
    question, gold, reply = "感冒怎么办？", "多喝温水，卧床休息三天。", "多喝温水，不要熬夜。"
    alone = score_rows(tmp_path, "MedHC", [row(question, gold)], reply)
    assert 0 < score_reply("MedHC", question, gold, reply).score == pytest.approx(alone.overall.score)


@pytest.mark.parametrize(
    ("dataset", "gold", "more", "message"),
    [
        ("MedExm", "A", {}, "no dataset named 'MedExm'; did you mean MedExam"),
        ("Med-Exam", "A", {"edition": "v4"}, "not in edition v4, but in v1, v2, v3"),
        ("Med-Exam", "A", {"edition": "v9"}, "no edition 'v9'"),
        ("Med-Exam", "待定", {}, "the gold '待定' is not readable as option"),
        ("Med-Exam", "A", {"options": "A. 甲 B. 乙"}, "`options` must be a list"),
        ("MedHC", " ", {}, "there is no gold"),
        ("MedRxCheck", "A", {}, "comes in parts"),
        ("MedTeach", "参考", {}, "scored by a judge alone"),
    ],
)
def test_what_cannot_be_scored_is_an_error_and_not_a_0(dataset, gold, more, message):
    with pytest.raises(medbench.InputError, match=message):
        score_reply(dataset, STEM, gold, "A", **more)


@pytest.mark.parametrize("reply", [[{"role": "assistant", "content": "A"}], b"A"])
def test_chat_messages_and_bytes_are_not_scored_as_their_repr(reply):
    with pytest.raises(medbench.InputError, match="the reply must be text"):
        score_reply("Med-Exam", STEM, "A", reply)


def test_details_have_the_score_and_the_rule(tmp_path):
    assert cli("score", "sample", "sample", "--details", tmp_path / "rows.jsonl").returncode == 0
    lines = read_jsonl(tmp_path / "rows.jsonl")
    assert {round(line["score"], 9) for line in lines} == {100} and all(line["rule"] for line in lines)


def assert_agrees_with_score(suite_path, answers_path, edition):
    suite = load_suite(suite_path)
    answers = load_answers(answers_path, suite)
    verdicts = medbench.score(suite_path, answers_path, edition=edition).verdicts
    for verdict in verdicts:
        file = suite.files[verdict.dataset]
        asked, answer = file.rows[verdict.row - 1], answers.of(file)[verdict.row - 1]
        options = asked.fields.get("options") or asked.fields.get("candidates")
        alone = score_reply(
            file.name, asked.prompt, asked.answer, answer and answer.value,
            options=options, points=asked.points, edition=edition,
        )  # fmt: skip
        assert replace(alone, row=verdict.row) == verdict
    assert verdicts


@pytest.mark.slow
@pytest.mark.parametrize("edition", ["v1", "v2"])
def test_it_agrees_with_score_on_guesses(tmp_path, edition):
    assert_agrees_with_score("sample", medbench.run("sample", "baseline", tmp_path).folder, edition)


@pytest.mark.parametrize("edition", ["v1", "v2"])
def test_it_agrees_with_score_on_real_replies(real_data, edition):
    suites = sorted(real_data.glob("replies/*/suite"))
    for suite in suites:
        assert_agrees_with_score(suite, suite.with_name("answers"), edition)
    assert suites


@pytest.mark.parametrize(("edition", "download"), [("v2", "v2"), ("v4", "v4/MedBench_LLM")])
def test_it_agrees_with_score_on_real_uploads(tmp_path, real_data, edition, download):
    """Their answers are hidden, so guesses serve as the gold."""
    key = medbench.run(real_data / "official" / download, "baseline", tmp_path).submission
    uploads = sorted(real_data.glob(f"submissions/{edition}/*.zip"))
    for upload in uploads:
        assert_agrees_with_score(key, upload, edition)
    assert uploads
