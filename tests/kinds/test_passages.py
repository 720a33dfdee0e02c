"""What the readers of entities, triples, events and fields share: which part of a reply is the answer."""

import json
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import check_any_text, reader

from medbench.question import Question

READERS = {
    "CMeEE": reader("entities"),
    "CMeIE": reader("triples"),
    "CHIP-CDEE": reader("events"),
    "SMDoc": reader("fields"),
}
PIECES = [
    *"[]{}()（）'\"“”：:，,；、。|\n -*#`\\a1无\ud800",
    *[
        "药物",
        "关系",
        "头实体",
        "尾实体",
        "主体词",
        "描述词",
        "病因",
        "示例",
        "答",
        "<br>",
        "**",
        "医学文本：",
    ],
]
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(PIECES),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from([*PIECES[-12:], "字段", "值", ""]), inner)
    ),
    max_leaves=8,
)


@dataclass
class Task:
    reader: object
    form: str

    def answer(self, word):
        return self.form.replace("@", word)

    def read(self, reply):
        return self.reader(reply, Question(self.prompt))

    @property
    def prompt(self):
        return (
            f"从下面这段话里抽取信息。\n格式：\n{self.answer('')}\n\n示例：\n医学文本：\n他得了麻疹。\n输出：\n"
            f"{self.answer('麻疹')}\n\n医学文本：\n她得了流感，已经三天。\n输出：\n"
        )


@pytest.fixture(
    params=[
        Task(reader("entities"), "药物：\n疾病：@"),
        Task(reader("triples"), "关系类型：病因，头实体：@，尾实体：@。"),
        Task(reader("events"), "[{'主体词': '@', '发生状态': '', '描述词': [], '解剖部位': []}]"),
        Task(reader("fields"), "{'诊断': '@'}"),
    ],
    ids=READERS,
)
def task(request):
    return request.param


@pytest.mark.parametrize(
    "reply",
    [
        "好的，结果如下：\n```\n{right}\n```\n希望有帮助。",
        "{prompt}{right}",
        "{right}\n\n{prompt}",
        "医学文本：\n她得了流感，已经三天。\n**输出：** {right}",
        "{right}\n\n医学文本：\n他得了水痘。\n输出：\n{other}",
        "{prompt}{right}\n\n**示例2**\n{other}",
        "{right}\n\n解释：\n{other}",
        "分析：\n{other}\n\n答案：\n{right}",
        "答案：\n{other}\n不对。\n最终答案：\n{right}",
    ],
)
def test_the_answer_is_found_and_is_the_evidence(task, reply):
    right = task.answer("流感")
    reading = task.read(reply.format(prompt=task.prompt, right=right, other=task.answer("水痘")))
    assert "流感" in str(reading.value)
    assert reading.value == task.read(right).value
    assert reading.evidence == right


def echoes(prompt):
    yield from (prompt, f"题目是 {prompt}", " ".join(prompt.split()), f"```\n{prompt}\n```", prompt * 2)
    for cut in range(1, len(prompt), max(1, len(prompt) // 25)):
        yield from (prompt[:cut], f"题目如下\n{prompt[:cut]}")


def test_an_echo_is_no_answer(task):
    for echo in [*echoes(task.prompt), task.prompt[task.prompt.index("示例") :]]:
        assert task.read(echo) is None
    assert task.read(f"{task.prompt}\n医学文本：\n他得了水痘。\n{task.answer('水痘')}") is None


def test_an_answer_may_equal_the_example(task):
    assert "麻疹" in str(task.read("输出：\n" + task.answer("麻疹")).value)


@pytest.mark.parametrize(
    "answer", ["无", "答：无。", "[]", "```json\n{}\n```", "结果如下：\n[]", "文中未发现相关实体。", [], {}]
)
def test_words_for_none(task, answer):
    assert task.read(answer).value == frozenset()


def test_none_stands_before_an_invented_example(task):
    assert task.read(f"无\n\n例如：\n{task.answer('水痘')}").value == frozenset()


@pytest.mark.parametrize(
    "answer", ["", " \n", None, 3, "[", "……", "抱歉，我无法识别实体。", "没有文本，请提供实体。"]
)
def test_no_answer(task, answer):
    assert task.read(answer) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "loop", ["[", "{", '{"a":', '"', "“", "（", "**", "|", "药物：", "主体词：甲；", "\ud800"]
)
def test_a_loop_after_the_answer_does_not_hide_it(task, loop):
    right = task.answer("流感")
    assert task.read(f"{right}\n{loop * (20_000 // len(loop))}").value >= task.read(right).value


def test_a_deeply_nested_value_is_no_answer(task):
    value = []
    for _ in range(5000):
        value = [value]
    assert task.read(value) is None


ANSWERS = {
    "entities": {"疾病": ["流感"]},
    "triples": {"关系类型": "病因", "头实体": "流感", "尾实体": "病毒"},
    "events": {"主体词": "咳嗽", "发生状态": "否定"},
    "fields": {"诊断": "流感"},
}


@pytest.mark.parametrize("kind", ANSWERS)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text(), st.text(max_size=8))
def test_any_text_is_read_from_its_own_words(kind, reply, prompt):
    check_any_text(reply, Question(prompt), kind, json.dumps(ANSWERS[kind], ensure_ascii=False))


@pytest.mark.parametrize("kind", ANSWERS)
@given(VALUES)
def test_any_value_gives_a_set_and_hides_no_answer_beside_it(kind, value):
    read, question = reader(kind), Question("")
    for answer in (value, json.dumps(value, ensure_ascii=False)):
        reading = read(answer, question)
        assert reading is None or isinstance(reading.value, frozenset)
    beside = [ANSWERS[kind], value if isinstance(value, dict) else {"其他": value}]
    assert read(beside, question).value >= read(ANSWERS[kind], question).value != frozenset()


@pytest.mark.parametrize("dataset", READERS)
def test_echoes_of_official_prompts(real_data, dataset):
    files = [
        *real_data.glob(f"official/**/{dataset}_test.jsonl"),
        *real_data.glob(f"official/**/{dataset}.jsonl"),
    ]
    assert files
    for file in files:
        prompt = json.loads(file.read_bytes().splitlines()[0])["question"]
        assert not any(READERS[dataset](echo, Question(prompt)) for echo in echoes(prompt))
