import pytest

from medbench.kinds import KINDS
from medbench.question import Question


@pytest.mark.parametrize(
    "prompt",
    [
        "本院的候选科室为：骨科、眼科、急诊科。病人：摔伤，该去哪里？",
        "本院设有下列科室：骨科、眼科 、急诊科。\n**格式**: 科室1、科室2、科室3",
        "病人：摔伤\n\n可选科室：\n骨科\n眼科\n急诊科\n\n请作答：",
        "可选科室：\r\n- 骨科\r\n- 眼科\r\n- 急诊科\r\n病人：摔伤",
        "可选科室：\\n骨科\\n眼科\\n急诊科\\n\\n病人：摔伤",
        "## 科室列表\n1. 骨科\n2. 眼科\n3. 急诊科\n\n## 问题\n摔伤",
        "可选科室：{'骨科', '眼科', '急诊科'}\n腰痛\n推荐科室：骨科|肾内科|妇科|中医科\n摔伤\n推荐科室：",
        "本院科室：骨科，眼科，急诊科\n病人：摔伤",
        "可选科室：妇科、产科\n答：产科\n\n可选科室：骨科|眼科|急诊科\n答：",
    ],
)
def test_departments_in_every_layout(prompt):
    assert KINDS["departments"].candidates(Question(prompt)) == ["骨科", "眼科", "急诊科"]


@pytest.mark.parametrize(
    ("prompt", "labels"),
    [
        (
            "可选类别：\nAge、Therapy or Surgery、Sign\n给下文分类\n成年人\n答：",
            ["Age", "Therapy or Surgery", "Sign"],
        ),
        ("可选类别：\n[Age, Oral related]\n\n文本：\n成年人\n类别：\nAge", ["Age", "Oral related"]),
        ("预定义意图：挂号、投诉\n这句话是哪种意图？", ["挂号", "投诉"]),
        ("Choose from these labels: Urgent, Routine.\nText: chest pain", ["Urgent", "Routine"]),
        ("判断下列文本的类别：患者发热，咳嗽，乏力。", []),
        ("", []),
    ],
)
def test_labels(prompt, labels):
    assert KINDS["label"].candidates(Question(prompt)) == labels


@pytest.mark.parametrize(
    ("prompt", "terms"),
    [
        (
            '候选词：\n头痛\n腹痛\n\n标准词：\n头痛\n\n候选词：\n"肾病,3期##贫血"\n脱位、扭伤\n标准词：\n',
            ['"肾病,3期##贫血"', "脱位、扭伤"],
        ),
        ("候选标准词：\n脱位、扭伤\n\n短语：扭伤", ["脱位、扭伤"]),
        ("短语：肚子疼\n选项：腹痛，肾病,3期，头痛\n答：", ["腹痛", "肾病,3期", "头痛"]),
        ("肚子疼的标准词是什么？", []),
    ],
)
def test_terms_are_whole_lines_past_the_worked_example(prompt, terms):
    assert KINDS["terms"].candidates(Question(prompt)) == terms


def test_a_question_without_a_list_offers_nothing():
    assert KINDS["departments"].candidates(Question("病人：头痛、发热、咳嗽。挂哪个科室？")) == []
