import json

import pytest
from builders import DISEASES, answered, choice, cli, exam, score_rows, write
from scipy.stats import beta, binomtest
from simulate_statistics import FIGURES, coverage, false_findings

import medbench
from medbench.scoring.paired import holm


@pytest.mark.slow
@pytest.mark.parametrize("figure", ["accuracy", "micro-F1"])
def test_intervals_cover_the_true_score(figure):
    assert 93 <= coverage(FIGURES[figure], questions=200, trials=400) <= 97


@pytest.mark.slow
def test_equal_models_are_seldom_called_different():
    assert false_findings(FIGURES["accuracy"], questions=200, trials=150) <= 6


@pytest.mark.parametrize("right", [0, 1, 15, 29, 30])
def test_a_small_set_gets_about_jeffreys_interval(tmp_path, right):
    score = score_rows(tmp_path, "Med-Exam", exam(30), *"A" * right, *"B" * (30 - right)).overall
    expected = 100 * beta.ppf([0.025, 0.975], right + 0.5, 30 - right + 0.5)
    assert [score.low, score.high] == pytest.approx(expected, abs=2.5)
    assert score.low <= score.score <= score.high


def test_no_interval_has_zero_width(tmp_path):
    for scores in (
        medbench.score("sample", "sample"),
        medbench.run("sample", lambda _: "。", tmp_path).scores,
    ):
        figures = [scores.overall, *scores.dimensions.values(), *scores.datasets.values()]
        assert all(one.high - one.low > 0.1 for one in figures)


def test_the_orders_of_a_question_do_not_narrow_its_interval(tmp_path):
    def width(turns):
        orders = [(DISEASES[-turn:] + DISEASES[:-turn], "ABCD"[turn]) for turn in range(turns)]
        rows = [
            choice(f"题{number}", gold, texts, id=number) for number in range(40) for texts, gold in orders
        ]
        replies = [one["answer"] if one["other"]["id"] % 2 else "不知道" for one in rows]
        score = score_rows(tmp_path, "Med-Exam", rows, *replies).overall
        return score.high - score.low

    assert width(4) == pytest.approx(width(1), abs=3) and width(1) > 28


def test_a_large_set_is_resampled_in_blocks_to_the_same_width(tmp_path):
    score = score_rows(tmp_path, "Med-Exam", exam(3000), *"A" * 1500, *"B" * 1500).overall
    assert score.high - score.low == pytest.approx(2 * 196 * (0.25 / 3000) ** 0.5, rel=0.1)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.fixture
def rivals(tmp_path):
    rows = exam(40)
    replies = {
        "甲": ("A" * 20 + "B" * 20, "A" * 20 + "B" * 20),
        "乙": ("B" + "A" * 22 + "B" * 17, "A" * 34 + "B" * 6),
    }
    suite = write(tmp_path / "suite", {"Med-Exam": rows, "MedSafety": rows})
    return suite, *(
        write(tmp_path / name, {"Med-Exam": answered(rows, *first), "MedSafety": answered(rows, *second)})
        for name, (first, second) in replies.items()
    )


def test_a_comparison_tells_a_lead_from_noise(rivals):
    result = medbench.compare(*rivals)
    [pair] = result.pairs
    assert pair.summary == "乙 is ahead on the overall score, safety and MedSafety; the rest is within noise."
    exam_gap, safety_gap = pair.datasets["Med-Exam"], pair.datasets["MedSafety"]
    assert (exam_gap.difference, safety_gap.difference, result.tests) == (
        pytest.approx(5),
        pytest.approx(35),
        3,
    )
    assert exam_gap.low < 0 < safety_gap.low
    assert exam_gap.p == pytest.approx(binomtest(1, 4).pvalue, abs=0.02)  # McNemar's exact test
    flips = [(flip.row, flip.right) for flip in pair.flipped if flip.dataset == "Med-Exam"]
    assert flips == [(1, "甲"), (21, "乙"), (22, "乙"), (23, "乙")]


def test_every_two_models_are_compared_and_a_model_equals_itself(rivals):
    suite, first, second = rivals
    printed = json.loads(cli("compare", suite, first, second, first, "--json").stdout)
    assert (len(printed["models"]), len(printed["pairs"]), printed["tests"]) == (3, 3, 9)
    itself = printed["pairs"][1]
    assert (itself["overall"]["difference"], itself["overall"]["p"], itself["flipped"]) == (0, 1, [])


def test_one_model_is_no_comparison(rivals):
    with pytest.raises(medbench.InputError, match="two models or more"):
        medbench.compare(*rivals[:2])


def test_scores_by_a_field(tmp_path):
    rows = [
        choice(f"题{n}", "A", department=name) for n, name in enumerate(["内科"] * 4 + ["外科"] * 2 + [None])
    ]
    suite = write(tmp_path / "suite", {"Med-Exam": rows, "MedSafety": rows[:1], "DrugCA": exam(3)})
    replies = {
        "Med-Exam": answered(rows, *"AAABABB"),
        "MedSafety": answered(rows[:1], "B"),
        "DrugCA": exam(3),
    }
    groups = medbench.score(suite, write(tmp_path / "answers", replies), by="department").by["department"]
    assert [(value, one.questions, one.score) for value, one in groups.items()] == [
        ("内科", 5, 60),
        ("外科", 2, 50),
        ("(none)", 1, 0),
    ]
    assert {name: one.score for name, one in groups["内科"].datasets.items()} == {
        "Med-Exam": 75,
        "MedSafety": 0,
    }
    with pytest.raises(medbench.InputError, match="no row has 'level'"):
        medbench.score(suite, suite, by="level")


def test_a_group_with_one_question_in_each_dataset_has_a_wide_interval(tmp_path):
    rows = [choice("题", "A", department="内科")]
    replies = dict(zip(["Med-Exam", "MedSafety", "DrugCA", "DDx-basic"], "AABB", strict=True))
    answers = write(tmp_path / "answers", {name: answered(rows, reply) for name, reply in replies.items()})
    suite = write(tmp_path / "suite", dict.fromkeys(replies, rows))
    group = medbench.score(suite, answers, by="department").by["department"]["内科"]
    assert group.low < 15 and group.score == 50 and group.high > 85
