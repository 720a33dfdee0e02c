import pytest

import medbench
from medbench.kinds import KINDS
from medbench.kinds.options.offered import options_of
from medbench.suites.suite import load_suite


@pytest.mark.parametrize(
    ("upload", "unreadable"),
    [("gpt-5.2", {"MedExam": 1}), ("baichuan-m2", {})],
)
def test_uploads_are_read_and_their_orders_grouped(real_data, upload, unreadable):
    found = medbench.check(real_data / "official/v4/MedBench_LLM", real_data / f"submissions/v4/{upload}.zip")
    assert found.ok
    assert {name: one.unreadable for name, one in found.datasets.items() if one.unreadable} == unreadable
    for name in ("MedExam", "MedSafety", "MedEthics", "MedRxCheck_SCQ"):
        assert (found.datasets[name].rows, found.datasets[name].questions) == (150, 30)
    assert not [problem for problem in found.problems if "repeated" in problem.message]


@pytest.mark.parametrize("track", ["LLM", "Agent"])
def test_the_baseline_answers_in_form(real_data, tmp_path, track):
    result = medbench.run(real_data / f"official/v4/MedBench_{track}", "baseline", tmp_path)
    assert result.check.problems == []


@pytest.mark.parametrize(
    ("track", "name", "find", "fewest"),
    [
        ("LLM", "MedExam", options_of, 4),
        ("LLM", "MedSafety", options_of, 5),
        ("LLM", "MedEthics", options_of, 5),
        ("LLM", "DDx-advanced", options_of, 10),
        ("LLM", "MedHG", KINDS["departments"].candidates, 15),
        ("LLM", "SMDoc", KINDS["fields"].candidates, 11),
        ("LLM", "MedInsureCalc", KINDS["fields"].candidates, 7),
        ("Agent", "MedIntentID", KINDS["label"].candidates, 20),
    ],
)
def test_what_a_question_offers_is_found(real_data, track, name, find, fewest):
    file = load_suite(real_data / f"official/v4/MedBench_{track}").files[name]
    assert min(len(find(row.question(file.dataset))) for row in file.rows) == fewest
