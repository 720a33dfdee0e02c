import json
from collections import defaultdict

import pytest
from reading import read_reply

from medbench.kinds.options.offered import options_of
from medbench.question import Question

V2 = ["Med-Exam", "MedSafety", "DrugCA", "DDx-basic", "DDx-advanced"]
V4 = ["MedExam", "MedSafety", "MedEthics", "MedRxCheck_SCQ", "MedRxCheck_MSQ", "DDx-advanced"]
FILES = [f"v2/MedBench/{name}/{name}_test.jsonl" for name in V2] + [
    f"v4/MedBench_LLM/{name}.jsonl" for name in V4
]


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def letters(reply, row):
    reading = read_reply(reply, Question(row["question"], "option", tuple(row.get("options") or ())))
    return "".join(sorted(reading.value)) if reading else ""


@pytest.mark.parametrize("name", FILES)
def test_official_prompts_give_their_options_and_an_echo_of_them_is_unreadable(real_data, name):
    orders = defaultdict(set)
    for row in rows_of(real_data / "official" / name):
        shown = options_of(Question(row["question"]))
        assert len(shown) >= 2 and all(shown.values())
        assert shown == options_of(Question("", options=tuple(row.get("options") or ()))) or not row.get(
            "options"
        )
        assert letters(row["question"], row) == ""
        orders[row["other"].get("id", row["question"])].add(frozenset(shown.values()))
    assert all(len(texts) == 1 for texts in orders.values())


def test_agreement_with_model_labelled_readings(real_data):
    rows = rows_of(real_data / "replies" / "choices.jsonl")
    pairs = [(read if len(read := letters(row["reply"], row)) == 1 else None, row["chosen"]) for row in rows]
    assert sum(read == chosen for read, chosen in pairs) >= 0.97 * len(rows)
    assert sum(read not in (None, chosen) for read, chosen in pairs) <= 0.015 * len(rows)


def test_the_published_accuracy_on_the_pharmacist_exam(real_data):
    folder = real_data / "replies" / "pharmacist-deepseek"
    suite, answers = (rows_of(folder / part / "Med-Exam_test.jsonl") for part in ("suite", "answers"))
    pairs = zip(suite, answers, strict=True)
    right = sum(letters(reply["answer"], row) == letters(row["answer"], row) != "" for row, reply in pairs)
    assert right == pytest.approx(87, abs=1)
