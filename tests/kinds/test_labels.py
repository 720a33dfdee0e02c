import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import reader

from medbench.extraction.folding import fold
from medbench.kinds.labels import CRITERIA_LABELS
from medbench.question import Question

PROMPT = (
    f"给临床试验的入排标准分类，只写类别。\n可选类别：\n[{', '.join(CRITERIA_LABELS)}]\n\n"
    "示例1\n文本：\n每天吸烟超过二十支并且不愿意戒烟的人\n类别：\nSmoking Status\n\n"
    "文本：\n年满十八周岁\n类别：\n"
)


def read(answer, prompt=PROMPT):
    reading = reader("label")(answer, Question(prompt))
    return reading and set(reading.value)


@pytest.mark.parametrize(
    "reply",
    [
        "Age",
        "<age>",
        "ＡＧＥ。",
        "年龄",
        "Age（年龄）",
        "年龄 (Age)",
        "类别：\n\n**Age**",
        "答：Age",
        "“Age”类别",
        "Age is the right label",
        'The correct label for this text is "Age".',
        "答案是Age",
        "Age, not Gender",
        "不是性别，是年龄",
        "这是“年龄”类的标准",
        "**Age**\n限定了岁数。\n\n**判断依据**\n年满十八周岁。",
        "Category: Age.",
        "```\nAge\n```",
        '{"label": "Age", "reason": "not Gender"}',
        "Age，因为文本限定了岁数，与Gender无关。",
        "Age\n\n解释：文本没有提到疾病，也不涉及Gender。",
        "类别：Age\n说明：若还限定性别，则应归为Multiple。",
        "这段文本属于“年龄”类别。",
        "该文本不属于Gender，而是Age。",
        "文本没有描述疾病或诊断，应归类为 **Age**。",
        "初看属于Gender。但它只说了岁数，因此应归为Age。",
        "逐项分析：\n- Gender：不符合\n- Disease：未涉及\n- Age：符合\n\n因此，答案是 Age。",
        "- Gender：不符合\n- Disease：未涉及\n- Age：符合",
        "可能的类别有：\n- Gender\n- Age\n\n综上，Age最合适。",
        "类别：Gender\n\n最终答案：Age",
        "类别：Gender。更正：Age",
        "The text should be classified as Age, not Gender, because it assigns no disease.",
        "The answer is **Age**.",
        "Age\n\n文本：\n女性\n类别：\nGender\n\n文本：\n素食者\n类别：\nDiet",
        "示例1\n类别：\nAddictive Behavior\n\n文本：\n年满十八周岁\n类别：\nAge",
        "示例1：\nSmoking Status\n\n本题：\nAge",
        "示例1：\nSmoking Status\n\n标准：\nAge",
        "示例1\n类别：Smoking Status\n\n答案：Age",
        PROMPT + "Age",
    ],
)
def test_forms_that_chat_models_write(reply):
    assert read(reply) == {"age"}


@pytest.mark.parametrize(
    ("reply", "labels"),
    [
        ("Non-Neoplasm Disease Stage", ["Non-Neoplasm Disease Stage"]),
        ("应归为Non-Neoplasm Disease Stage。", ["Non-Neoplasm Disease Stage"]),
        ("Therapy or Surgery", ["Therapy or Surgery"]),
        ("TherapyorSurgery", ["Therapy or Surgery"]),
        ("Multiple\n\n该文本涉及以下类别：\n- Age\n- Gender", ["Multiple"]),
        ("涉及的类别：Age", ["Age"]),
        ("症状", ["Symptom"]),
        ("体征(医生检测）", ["Sign"]),
        ("Age or Gender", ["Age", "Gender"]),
        ("Age or Therapy or Surgery", ["Age", "Therapy or Surgery"]),
        ("类别：Age, Gender", ["Age", "Gender"]),
        ("- Age\n- Gender", ["Age", "Gender"]),
        ("属于Age或Gender。", ["Age", "Gender"]),
        ("、".join(CRITERIA_LABELS), CRITERIA_LABELS),
        ("<Vital Signs>", ["Vital Signs"]),
        ("Heart Disease", ["Heart Disease"]),
        ("The category is Heart Disease.", ["Heart Disease"]),
        ("类别：Adult Status", ["Adult Status"]),
        ("Smoking Status", ["Smoking Status"]),
        ("类别：\nSmoking Status", ["Smoking Status"]),
        ("非上述类型", []),
        (["年龄"], ["Age"]),
    ],
)
def test_every_label_that_is_offered_is_read(reply, labels):
    assert read(reply) == set(map(fold, labels))


@pytest.mark.parametrize(
    "reply",
    [
        " ",
        "类别：",
        "I cannot help with that.",
        "抱歉，我无法判断。",
        "类别：无法确定",
        "不是Age",
        "### 年龄\n老人要分开看。\n### 体力\n因人而异。",
        "Age指岁数，Gender指性别。",
        "这句话与疾病的诊断有关系。",
        "示例1的类别是Smoking Status。",
        PROMPT,
        PROMPT.partition("\n")[2],
        PROMPT[PROMPT.index("示例1") :],
        PROMPT[: PROMPT.rindex("文本")],
    ],
)
def test_no_answer(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("reply", "labels"),
    [("诊断", {"诊断"}), ("意图是预约挂号。", {"预约挂号"}), ("无", {"无"}), ("退费", {"退费"})],
)
def test_a_suite_with_its_own_labels(reply, labels):
    assert read(reply, "可选意图：诊断、预约挂号、投诉、无\n我想挂号") == labels


@given(
    st.sampled_from(list(CRITERIA_LABELS.items())),
    st.sampled_from(["{}", "<{}>", "类型名称：\n{}"]),
    st.sampled_from([PROMPT, "", "可选类别：年龄，性别，诊断\n成年人"]),
)
def test_both_names_of_a_label_read_back(names, form, prompt):
    for name in names:
        assert read(form.format(name), prompt) == {fold(names[0])}


@given(
    st.text()
    | st.recursive(
        st.none() | st.text() | st.floats(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=5,
    )
)
def test_any_value(answer):
    labels = read(answer)
    assert read({"理由": answer, "类别": "Age"}) == {"age"}
    assert labels is None or all(isinstance(label, str) and label for label in labels)


def test_the_table_holds_every_native_label(real_data):
    rows = json.loads((real_data / "public/CBLUE/CHIP-CTC_dev.json").read_text(encoding="utf-8"))
    assert {row["label"] for row in rows} == set(CRITERIA_LABELS)
    assert [read(label) for label in CRITERIA_LABELS] == [{fold(label)} for label in CRITERIA_LABELS]
