import pytest

from medbench.suites.matching import Match, match

A1, A2, B1 = ("a", "1"), ("a", "2"), ("b", "1")


@pytest.mark.parametrize(
    ("rows", "answers", "expected"),
    [
        ([A1, A2, B1], [B1, A2, A1], Match([2, 1, 0], [], [])),
        ([A1, B1, A1], [A1, A1, B1], Match([0, 2, 1], [], [])),
        ([A1, A2], [A2], Match([None, 0], [], [])),
        ([A1, A2], [A1, A1], Match([0, None], [], [1])),
        ([A1, A2], [("a", ""), A1], Match([1, 0], [], [])),
        ([A1], [B1], Match([None], [0], [])),
    ],
)
def test_an_answer_finds_its_row_by_question_id_and_occurrence(rows, answers, expected):
    assert match(rows, answers) == expected
