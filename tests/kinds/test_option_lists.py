import pytest

from medbench.kinds.options.offered import options_of
from medbench.question import Question

EXAMPLE = "例题：哪个是激素？\nA.胰岛素\nB.胆汁\nC.胃酸\nD.唾液\n答：<A>\n\n"
ORGANS = {"A": "肝", "B": "脾", "C": "肾"}


@pytest.mark.parametrize("example", ["", EXAMPLE, "例如输出：A\n"])
@pytest.mark.parametrize(
    "listing",
    [
        "\nA. 肝\nB. 脾\nC. 肾\n答：",
        "\r\nA: 肝\r\n B: 脾\r\n C: 肾\r\n",
        "\nA：肝\nB：脾\nC：肾\n请给出理由。",
        "\nA 肝\nB 脾\nC 肾",
        "\n(A)肝\n(B)脾\n(C)肾。",
        "\n（A）：肝\n（B）：脾\n（C）：肾",
        " A. 肝\nB. 脾\nC. 肾",
        "候选为A: 肝，B: 脾，C: 肾",
        "\nA、肝B、脾C、肾\n",
        "\nA. 肝\nB. 脾 C. 肾\n",
        "\\nA. 肝\\nB. 脾\\nC. 肾\\n答：",
    ],
)
def test_options_are_the_last_list_in_the_prompt(example, listing):
    assert options_of(Question(f"{example}B超见哪个器官肿大？{listing}", "option")) == ORGANS


@pytest.mark.parametrize(
    ("prompt", "texts"),
    [
        ("哪本？\nA 《甲》\nB《乙》", ["《甲》", "《乙》"]),
        ("分级：\nA. B\n B. C\n C. D\n D. X", ["B", "C", "D", "X"]),
        ("哪些？\nA.维生素CB.叶酸C.铁", ["维生素C", "叶酸", "铁"]),
        ("哪些？\nA. 维生素A、B、C\nB. 叶酸\nC. 维生素A、B、D", ["维生素A、B、C", "叶酸", "维生素A、B、D"]),
        ("哪些？\nA. 叶酸\nB. 维生素B、C、D", ["叶酸", "维生素B、C、D"]),
        ("缺乏维生素A、B、C时应查：\nA. 血\nB. 尿", ["血", "尿"]),
        ("请解释B超。", []),
        ("", []),
    ],
)
def test_capitals_inside_texts_are_not_marks(prompt, texts):
    assert list(options_of(Question(prompt, "option")).values()) == texts


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("A. 肝", "B 脾", "(C)：肾"), ORGANS),
        (("肝", "脾", "肾"), ORGANS),
        (("C. 肾", "A. 肝", "B. 脾"), ORGANS),
        (("A. 肝", "脾", "C. 肾"), ORGANS),
        (("(A)：B", "(B)：X"), {"A": "B", "B": "X"}),
        (("CT", "B 超", "C反应蛋白"), {"A": "CT", "B": "B 超", "C": "C反应蛋白"}),
    ],
)
def test_the_rows_own_options(options, expected):
    assert options_of(Question(EXAMPLE + "哪个器官？", "option", options)) == expected


def test_the_prompts_order_holds_where_the_row_orders_the_same_options_otherwise():
    question = Question("可以吗？\nA. 否\nB. 是", "option", ("(A)是", "(B)否"))
    assert options_of(question) == {"A": "否", "B": "是"}


def test_a_lost_line_break_does_not_end_the_list():
    question = Question(f"{EXAMPLE}哪个器官肿大？\nA. 肝\nB. 脾C. 肾\nD. 心\nE. 肺", "options")
    assert options_of(question) == {**ORGANS, "D": "心", "E": "肺"}
