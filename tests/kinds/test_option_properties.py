import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import check_any_text, read_reply

from medbench.extraction.cleaning import clean
from medbench.question import Question

NAMES = ["肺炎", "肺癌", "哮喘", "气胸", "胃炎", "胃癌", "肝炎", "肾炎", "痛风", "贫血"]
TEXTS = dict(zip("ABCDEFGHIJ", NAMES, strict=True))
PROMPT = "可能的诊断是：\n" + "\n".join(f"{letter}. {text}" for letter, text in TEXTS.items())
PIECES = [
    *"ABCIab \n\r。，、：.?<>()[]|*\\§¤是否选不对⁹\ud800\u200b",
    *[
        "答案",
        "选项",
        "正确",
        "因此",
        "对于",
        "肺炎",
        "可以",
        "题目：",
        "\nA. ",
        "\nB. ",
        "<|end|>",
        "最可能的诊断是",
        PROMPT,
    ],
]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
kinds = st.sampled_from(["option", "options"])
questions = st.builds(
    Question, texts | st.just(PROMPT), kinds, st.lists(texts, max_size=3).map(tuple) | st.just(("是", "否"))
)


@given(texts, questions)
def test_any_reply_to_any_question_gives_letters_with_evidence_or_nothing(reply, question):
    assert read_reply("<B>", question).value == {"B"}
    if reading := read_reply(reply, question):
        assert reading.value and reading.value <= set("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        assert reading.evidence and reading.evidence in clean(reply, question.prompt).visible


@given(
    st.lists(st.sampled_from([one for one in PIECES if one not in (PROMPT, "<|end|>")])).map("".join), kinds
)
def test_no_text_hides_an_answer_that_takes_it_back(noise, kind):
    check_any_text(noise, Question(PROMPT, kind), kind, "答案：C")


@given(
    st.lists(st.sampled_from(list(TEXTS)), min_size=1, unique=True).map(sorted),
    st.sampled_from(["", ",", ", ", "、", "，"]),
    st.sampled_from(["{}", "<{}>", "<{}>。", "答：<{}>", "答案：{}"]),
    kinds,
)
def test_every_official_form_reads_back(letters, separator, form, kind):
    assert read_reply(form.format(separator.join(letters)), Question(PROMPT, kind)).value == set(letters)


@given(st.lists(st.sampled_from(list(TEXTS)), min_size=1, max_size=9, unique=True))
def test_option_texts_read_back(letters):
    reply = "、".join(TEXTS[letter] for letter in letters)
    assert read_reply(reply, Question(PROMPT, "options")).value == set(letters)


@pytest.mark.parametrize("phrase", [" ", "(", "<", "\n", "答案是", "需要进一步检查，"])
def test_an_answer_survives_a_long_loop(phrase):
    reply = "答案：C。" + phrase * (100_000 // len(phrase))
    assert read_reply(reply, Question(PROMPT, "option")).value == {"C"}
