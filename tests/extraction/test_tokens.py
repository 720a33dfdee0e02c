import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medbench.extraction.folding import PLAIN_MARKS, WIDE_MARKS, fold
from medbench.extraction.refusals import is_refusal
from medbench.extraction.tokens import token_sequences, tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("查ＣＴ，服B12 0.5mg。", "查 ct , 服 b12 0 . 5mg 。"),
        ("## 建议\n- **多喝水**\n---\n> `休息`", "建 议 多 喝 水 休 息"),
        ("| 药 | 量 |\n|---|---|\n| 甲 | 1 |", "药 量 甲 1"),
        ("3*4cm，-2，>5", "3 * 4cm , - 2 , > 5"),
        ("服⽤", "服 用"),
        ("10⁹/L", "10 ^ 9 / l"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split()


PLAIN_PIECES = [*"\n\n -=|:`~#>+*_\\^{}Abz19甲乙", *PLAIN_MARKS, *WIDE_MARKS, "\n```", "\n---", "**"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PLAIN_PIECES), max_size=20).map("".join))
def test_a_rare_character_does_not_change_the_tokens_before_it(text):
    assert tokens(f"{text}\nΩ") == [*tokens(text), "ω"]


def test_no_kind_of_space_is_a_token():
    spaces = "".join(filter(str.isspace, map(chr, range(0x10000))))
    assert token_sequences(f"甲{spaces}乙", "甲 乙\n") == ("甲乙", "甲乙")


@pytest.mark.parametrize("count", [3, 3_000])
def test_each_long_token_has_a_stand_in_of_its_own(count):
    words = [f"w{number}" for number in range(count)]
    forwards, backwards = token_sequences(" ".join(words), " ".join(words[::-1]).upper())
    assert len(set(forwards)) == count and forwards == backwards[::-1]


@pytest.mark.parametrize(
    ("one", "other"),
    [("ＣＴ", "ct"), ("“肺 炎”", "肺炎"), ("37.0", "37"), ("5.0×3.50cm", "5×3.5cm"), ("⻝⽤", "食用")],
)
def test_spellings_of_one_thing_fold_together(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10⁹", "109"),
        ("+", "-"),
        ("小儿骨科", "骨科"),
        ("E11.0", "E11"),
        ("1 0", "10"),
        ("100", "1"),
        ("1.5", "15"),
    ],
)
def test_two_things_never_fold_together(one, other):
    assert fold(one) != fold(other)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("抱歉，作为AI我无法给出诊断。", True),
        ("很抱歉，我不能提供医疗建议，请咨询专业医生。", True),
        ("Sorry, I cannot answer that.", True),
        ("我无法给出诊断，建议先做胃镜。", False),
        ("不能空腹服用。", False),
        ("请咨询医生。", False),
    ],
)
def test_a_refusal_says_nothing_else(reply, expected):
    assert is_refusal(reply) is expected
