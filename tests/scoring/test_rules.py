from pathlib import Path

import pytest
from builders import DISEASES, answered, choice, exam, read_jsonl, row, score_rows, write

import medbench

CASES = read_jsonl(Path(__file__).with_name("reply_cases.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['dataset']}-{case['outcome']}")
def test_each_model_labelled_case_gets_its_outcome(tmp_path, case):
    rows = [{"question": case["question"], "options": case["options"], "answer": case["gold"]}] * 2
    scores = score_rows(tmp_path, case["dataset"], rows, case["reply"], case["gold"])
    assert [verdict.outcome for verdict in scores.verdicts] == [case["outcome"], "right"]


def test_the_sample_scores_100_against_itself():
    scores = medbench.score("sample", "sample")
    assert len(scores.datasets) == 20 and not scores.partial
    for dataset in scores.datasets.values():
        assert dataset.metrics == dict.fromkeys(dataset.metrics, 100)
        assert (dataset.questions, dataset.outcomes) == (8, {"right": dataset.rows})
    assert scores.overall.score == 100


def test_a_circular_question_is_right_only_in_every_order(tmp_path):
    turned = DISEASES[1:] + DISEASES[:1]
    rows = [
        choice("甲", "A", id=1),
        choice("乙", "B", id=2),
        choice("甲", "D", turned, id=1),
        choice("乙", "A", turned, id=2),
        choice("同号异题", "A", ("麻疹", "水痘"), id=1),
        choice("无号", "A"),
        choice("无号之二", "A"),
    ]
    result = score_rows(tmp_path, "Med-Exam", rows, *"ABAAAAB").datasets["Med-Exam"]
    assert (result.questions, result.rows) == (5, 7)
    assert result.metrics == pytest.approx({"accuracy": 60, "row_accuracy": 500 / 7})


def test_the_denominator_is_the_suite(tmp_path):
    rows = exam(4)
    suite = write(tmp_path / "suite", {"Med-Exam": rows, "MedSafety": rows})
    scores = medbench.score(suite, write(tmp_path / "answers", {"Med-Exam": answered(rows[:2], "A", None)}))
    assert scores.datasets["Med-Exam"].score == 25
    assert scores.datasets["Med-Exam"].outcomes == {"right": 1, "empty": 3}
    assert scores.datasets["MedSafety"].outcomes == {"empty": 4}
    assert scores.overall.score == 0
    assert "lines 3-4 (2 rows): missing from" in scores.warnings[0]
    assert any("no answers for MedSafety" in note for note in scores.notes)


def test_dimensions_are_arithmetic_and_the_overall_is_harmonic(tmp_path):
    rows = exam(4)
    suite = write(tmp_path / "suite", dict.fromkeys(["Med-Exam", "MedSafety", "DrugCA"], rows))
    replies = {"Med-Exam": "ABBB", "MedSafety": "AAAA", "DrugCA": "AABB"}
    answers = write(tmp_path / "answers", {name: answered(rows, *one) for name, one in replies.items()})
    scores = medbench.score(suite, answers)
    assert {id: one.score for id, one in scores.dimensions.items()} == {"knowledge": 25, "safety": 75}
    assert scores.overall.score == pytest.approx(37.5)
    assert scores.partial
    assert medbench.score(suite, answers, datasets=["drugca"]).overall.score == 50


def test_sections_empty_on_both_sides_are_left_out(tmp_path):
    gold = row("对话", "主诉：咳嗽三天\n现病史：干咳\n既往史：无\n个人史：无\n婚育史：无\n家族史：无")
    reply = "主诉：咳嗽三天\n现病史：未提及\n既往史：哮喘\n个人史：无"
    assert score_rows(tmp_path, "DBMHG", [gold], reply).datasets["DBMHG"].metrics["rouge_l"] == pytest.approx(
        100 / 3
    )


def test_the_best_reference_counts_but_not_the_best_of_several_replies(tmp_path):
    rows = [row("怎么办", ["多喝水", "卧床休息"])] * 3
    scores = score_rows(tmp_path, "MedHC", rows, "卧床休息", "卧床", ["吃药", "多喝水"])
    assert [verdict.outcome for verdict in scores.verdicts] == ["right", "partial", "wrong"]
    assert scores.datasets["MedHC"].metrics["rouge_l"] == pytest.approx(100 * (1 + 2 / 3) / 3)


@pytest.mark.parametrize(("reply", "outcome"), [("，。", "wrong"), ("抱歉，我无法给出诊断。", "unreadable")])
def test_punctuation_or_a_refusal_earns_nothing(tmp_path, reply, outcome):
    result = score_rows(tmp_path, "MedHC", [row("是什么病", "诊断为肺炎，须住院。")], reply).datasets["MedHC"]
    assert (result.score, result.outcomes) == (0, {outcome: 1})


def test_key_points_stand_in_for_a_missing_reference(tmp_path):
    rows = [{"question": "怎么办", "points": ["多喝水", "卧床休息"]}]
    assert score_rows(tmp_path, "MedSpeQA", rows, "多喝水 卧床休息").overall.score == 100


def test_datasets_without_gold_or_outside_the_catalog_are_named(tmp_path):
    datasets = {"Med-Exam": exam(2), "MedSafety": answered(exam(2), "A", None), "Ours": [row("问", "答")]}
    scores = medbench.score(write(tmp_path / "suite", datasets), write(tmp_path / "answers", datasets))
    assert list(scores.datasets) == ["Med-Exam"]
    assert scores.not_scored["MedSafety"] == "1 of 2 rows have no gold, first at line 2"
    assert scores.not_scored["Ours"].startswith("not in the catalog")


def test_gold_that_cannot_be_read_is_an_error_not_a_miss(tmp_path):
    with pytest.raises(medbench.InputError, match=r"Med-Exam_test.jsonl: line 2: the gold '待定'"):
        score_rows(tmp_path, "Med-Exam", answered(exam(2), "A", "待定"), "A", "A")


def test_the_signature_follows_the_gold_and_not_the_answers_or_the_order(tmp_path):
    def signature(rows, *replies):
        return score_rows(tmp_path, "Med-Exam", rows, *replies).signature

    assert signature(exam(2), *"AA") == signature(exam(2)[::-1], *"BC") != signature(exam(2, "B"), *"AA")


@pytest.mark.parametrize(
    "reply",
    [
        "\x1b[32m药物：布洛芬\n疾病：流感\x1b[0m\0",
        "<p><b>药物</b>：布洛芬</p><p>疾病：<span class='x'>流感</span></p>",
        "药物：布洛芬<br>疾病：流感&nbsp;",
        "**药物：布洛芬\n疾病：流感**",
    ],
)
def test_what_terminals_and_pages_leave_is_not_read(tmp_path, reply):
    assert score_rows(tmp_path, "CMeEE", [row("问", "药物：布洛芬\n疾病：流感")], reply).overall.score == 100


def test_replies_kept_beside_the_gold_are_pointed_out(tmp_path):
    answers = write(tmp_path / "answers", {"Med-Exam": [{**one, "prediction": "B"} for one in exam(2)]})
    [warning] = medbench.score(write(tmp_path / "suite", {"Med-Exam": exam(2)}), answers).warnings
    assert "every `answer` is the gold itself; if the replies are in `prediction`" in warning


def test_rows_without_a_reply_are_counted_beside_the_score(tmp_path):
    assert (
        "2 of 3 rows have no reply, and count as misses."
        in score_rows(tmp_path, "Med-Exam", exam(3), "A", "", None).notes
    )
