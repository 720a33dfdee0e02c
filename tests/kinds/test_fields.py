import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import reader

from medbench.extraction.folding import fold
from medbench.kinds import KINDS
from medbench.question import Question

LISTED = "请填写这些字段：\n- 脉搏(次/分)\n- 压痛\n- 诊断\n"
NAMES = st.text("温压脉abc/1", max_size=4).map("项{}".format)
VALUES = st.sampled_from(["+", "-", "无", "否", "CPS<1", "约80%+", "甲：乙", "甲，乙", 0, 37.5, "120/80"])


def read(answer, prompt=LISTED):
    reading = reader("fields")(answer, Question(prompt))
    return reading and dict(reading.value)


@pytest.mark.parametrize(
    "reply",
    [
        "脉搏(次/分)：72\n压痛：无\n诊断：胃炎；贫血",
        "提取结果如下：\n- **脉搏（次/分）**：72次/分\n- **压痛**：无\n- **诊断**：胃炎；贫血。\n\n"
        "注：仅供参考",
        "脉搏(次/分)：72；压痛：无；诊断：胃炎；贫血",
        "查体：\n  脉搏(次/分)：72\n  压痛：无\n诊断：\n1. 胃炎\n2. 贫血\n\n希望有帮助",
        "### 脉搏(次/分)\n**72**\n### 压痛\n\n无\n### 诊断\n- 胃炎\n- 贫血",
        "| 字段 | 值 |\n|---|---|\n| 脉搏(次/分) | 72 |\n| 压痛 | 无 |\n| 诊断 | 胃炎<br>贫血 |",
        "| 脉搏(次/分) | 压痛 | 诊断 |\n|---|---|---|\n| 72 | 无 | 胃炎；贫血 |",
        "第一步：找出字段\n结构化结果: {'脉搏(次/分)': 72.0, '压痛:': '无', '诊断': ['胃炎', '贫血']}",
        "'脉搏(次/分)': 72, '压痛': '无', '诊断': '胃炎；贫血'",
        '```json\n{"查体": {"脉搏(次/分)": "72", "压痛": "无"}, "诊断": "胃炎；贫血"\n```',
        '[{"字段": "脉搏(次/分)", "值": 72}, {"字段": "压痛", "值": "无"}, '
        '{"字段": "诊断", "值": "胃炎;贫血"}]',
        "压痛：有\n脉搏(次/分)：72\n压痛：无\n诊断：胃炎；贫血",
        {"脉搏(次/分)": 72, "压痛": "无", "诊断": "胃炎；贫血"},
    ],
)
def test_forms(reply):
    assert read(reply) == {"脉搏(次/分)": "72", "压痛": "无", "诊断": "胃炎;贫血"}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("未知", ""),
        ("未提及", ""),
        ("", ""),
        ("null", ""),
        ("无", "无"),
        ("否", "否"),
        ("-", "-"),
        ("CT：正常；B超：结石", "ct:正常;b超:结石"),
        ("PD-L1{22C3}阳性", "pd-l1{22c3}阳性"),
        ("72次/分", "72次/分"),
        ("100＋20.50＝120.50 元（含挂号）", "120.5"),
        ("10元或20元", "10元或20元"),
    ],
)
def test_values(written, value):
    assert read(f"诊断：{written}") == read({"诊断": written}) == {"诊断": value}


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        ({"压痛": None}, {"压痛": ""}),
        ({"左": {"大小": 1}, "右": {"大小": 2}}, {"左-大小": "1", "右-大小": "2"}),
        ({"name": "甲", "age": 3}, {"name": "甲", "age": "3"}),
        ("压痛（+），Ki67（5%）", {"压痛": "+", "ki67": "5%"}),
        ('压痛：无\n诊断：{"主": "胃炎"}', {"压痛": "无", "诊断": '{"主":"胃炎"}'}),
        ('{"诊断": "胃炎"}\n{"诊断": "胃', {"诊断": "胃炎"}),
        ("错误：输入太长", None),
        ("抱歉，原因如下：信息不足", None),
    ],
)
def test_odd_forms(answer, fields):
    assert read(answer) == fields


@pytest.mark.parametrize(
    ("prompt", "names"),
    [
        ("经过：\n1. 服药\n" + LISTED, ["脉搏(次/分)", "压痛", "诊断"]),
        ("这段话中的体重(kg)、是否咳嗽类型值有哪些？\n体重60kg", ["体重(kg)", "是否咳嗽"]),
        ("例：PD-L1{22C3}\n{'CK7': '+', 'P53': 0}\n{'CK7': '-', 'P16': '+'}", ["CK7", "P53", "P16"]),
        ("从 {'漏字', '错字'} 中选", ["漏字", "错字"]),
        ("请完成任务。", []),
    ],
)
def test_asked_fields(prompt, names):
    assert KINDS["fields"].candidates(Question(prompt)) == names


@given(st.dictionaries(NAMES, VALUES, min_size=1, max_size=4))
def test_official_forms_read_back(form):
    lines = "\n".join(f"{name}：{value}" for name, value in form.items())
    for prompt in ("请完成任务。", "请填写这些字段：\n- " + "\n- ".join(form)):
        for written in (form, repr(form), json.dumps(form, ensure_ascii=False, indent=2), lines):
            assert read(written, prompt) == {name: fold(str(value)) for name, value in form.items()}
