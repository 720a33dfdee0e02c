"""Remarks, error messages and echoes are no part of an answer. Every text here is made up."""

import pytest
from reading import read_reply

from medbench.extraction.markup import without_html
from medbench.question import Question

FIELDS = "请填写这些字段：\n- 身高\n- 体重(kg)\n"
FORM = "身高：170\n体重(kg)：60"
FILLED = {("身高", "170"), ("体重(kg)", "60")}
TRIPLE = "关系类型：病因，头实体：流感，尾实体：病毒"
EVENT = "主体词：皮疹；发生状态：否定；描述词：空；解剖部位：空"
REPORT = Question("请写一份记录。", "sections", sections=("诊断", "建议"))
ITEM_KINDS = ["label", "departments", "terms", "entities", "triples", "events", "fields"]


def read(kind, answer, prompt="请完成任务。"):
    reading = read_reply(answer, Question(prompt, kind))
    return reading and set(reading.value)


@pytest.mark.parametrize("kind", ITEM_KINDS)
@pytest.mark.parametrize(
    "answer",
    [
        "Connection error.",
        "Internal Server Error",
        "503 Service Unavailable",
        "[ERROR]",
        "httpx.ReadError: peer closed",
        "API调用失败",
        "错误：请求超时",
        "内容审核未通过",
        '{"error": {"message": "Slow down", "type": "rate_limit_error"}}',
        'Error code: 400 - {\n"error": {"type": "invalid"}\n}',
        'Traceback (most recent call last):\n  File "ask.py", line 3\nKeyError: choices',
        {"code": 500, "msg": "busy"},
    ],
)
def test_an_error_message_is_no_answer(kind, answer):
    assert read(kind, answer) is None


@pytest.mark.parametrize("term", ["肺静脉连接异常", "引产失败", "红细胞生成异常", "refractive error"])
def test_a_diagnosis_is_no_error_message(term):
    assert read("terms", term) == {term.replace(" ", "")}


def test_an_offered_label_is_no_error_message():
    assert read("label", "网络异常", "可选类别：\n[挂号咨询, 网络异常, 退费申请]\n") == {"网络异常"}


@pytest.mark.parametrize("closing", ["\n祝好", "\n\n判断依据\n- 部位"])
def test_a_closing_word_is_no_term(closing):
    assert read("terms", "胃溃疡" + closing, "候选标准词：\n胃溃疡\n胃息肉\n贫血\n\n答：") == {"胃溃疡"}


def test_a_warning_adds_no_department():
    assert read("departments", "建议去眼科。\n\n注意：如突然失明请去急诊科。") == {"眼科"}


@pytest.mark.parametrize("prompt", [FIELDS, "请完成任务。"])
@pytest.mark.parametrize(
    "remark",
    [
        "\n说明：照抄。",
        "\n\n**温馨提示**：多休息。",
        "\n需要注意的是：偏瘦。",
        "\n\n综上所述：正常。",
        "\n\n免责声明：机器所写。",
        "\nNote: copied as written.",
        "\n\n解析：正常。",
        "\n> 注1：照抄",
        "\n⚠️ 注意：未核对",
        "\n*注：照抄*",
        "（注：空腹）",
        "\n\n注意事项：\n1. 身高：脱鞋测量",
    ],
)
def test_a_remark_is_no_field(prompt, remark):
    assert read("fields", FORM + remark, prompt) == FILLED


@pytest.mark.parametrize(
    ("answer", "prompt", "fields"),
    [
        (FORM + "\n\n建议：多运动。", FIELDS, FILLED),
        (FORM + "\n\n建议：多运动。", "请完成任务。", FILLED | {("建议", "多运动")}),
        (FORM + "\n\n正常参考值：\n- 身高：160-180", FIELDS, FILLED),
        (FORM + "\n腰围：80", FIELDS, FILLED | {("腰围", "80")}),
        ("{'身高': 170, '说明': '其余没写'}", FIELDS, {("身高", "170")}),
        ("{'身高': 170, '备注': '空腹'}", FIELDS + "记录：备注：空腹", {("身高", "170"), ("备注", "空腹")}),
        ("身高：170\n备注：\n体重(kg)：60", FIELDS + "- 备注", FILLED | {("备注", "")}),
        ("身高：170\n体重：60kg", FIELDS, FILLED),
        ("身高：记录中未提供\n体重：未提及（原文没写）", FIELDS, {("身高", ""), ("体重(kg)", "")}),
        ("{'字段': '值'}", FIELDS, None),
        ("| 字段 | 值 |\n|-|-|\n| 身高 | 170 |", "写成{'字段': '值'}。", {("身高", "170")}),
        ("身高：170\n\n分析：偏高。", "字段：身高、腰围\n记录：略", {("身高", "170")}),
    ],
)
def test_what_is_a_field_depends_on_the_prompt(answer, prompt, fields):
    assert read("fields", answer, prompt) == fields


@pytest.mark.parametrize(
    "reply",
    [
        "药物：甲，乙。其余类别均无。",
        "药物：甲，乙\n\n注：疾病：“丙”是嵌套的，不单列。",
        "药物：甲，乙\n\n备注：\n- 药物：甲是退烧药",
        "药物：甲，乙\n\n说明：各项的来历是：\n- 药物：甲见于首句",
        "药物：甲，乙\n疾病：文本中未提及具体疾病\n设备：（此处留空）\n科室：不适用\n症状：无。句中没有。",
        "药物：甲，乙\n疾病：不涉及\n设备：未见\n科室：句子中没有\n症状：无法确定",
        "药物：甲，乙\n疾病：未发现，句子只讲用药",
        "药物：甲，乙\n设备：N/A - not mentioned\n科室：None, though one is implied",
        "药物：甲（用于退热），乙【句中出现】",
        "药物：甲——用于退热、乙 (mentioned as a cure)",
        "药物：“甲”“乙”",
        "药物：1. 甲 2. 乙",
        "- 甲（药物）\n- 乙（药物）",
        "甲：药物\n乙：药物",
    ],
)
def test_entities_among_other_words(reply):
    assert read("entities", reply) == {("药物", "甲"), ("药物", "乙")}


@pytest.mark.parametrize(
    "reply",
    [
        TRIPLE + "。该关系见于首句。",
        TRIPLE + "，说明：见首句。",
        TRIPLE + "。（原文：由病毒引起）",
        TRIPLE + "。\n注：也可写成 关系类型：高危因素，头实体：流感，尾实体：病毒。",
        TRIPLE + "。\n关系类型：预防，头实体：流感，尾实体：未提及。",
        TRIPLE.replace("，", " | "),
        "关系类型：<病因>，头实体：<流感>，尾实体：<病毒>。",
        "总结：" + TRIPLE,
        "The triple is (流感, 病因, 病毒).",
        "流感 --病因--> 病毒",
        "可以看出流感和病毒存在病因的关系",
        "句子中的流感和病毒构成病因关系",
        "(流感, 病因, 病毒)\n注意不是(流感, 预防, 病毒)",
        "('流感', '病因', '病毒')，而不是('流感', '预防', '病毒')",
    ],
)
def test_a_triple_among_other_words(reply):
    assert read("triples", reply) == {("病因", "流感", "病毒")}


@pytest.mark.parametrize(
    "reply",
    [
        EVENT + "。共1个事件。",
        EVENT + "。\n说明：主体词：皮疹，发生状态：否定表示没有。",
        EVENT.replace("否定", "否定（原文说没有）"),
        EVENT.replace("否定", "（否定，见原文）"),
        EVENT.replace("；", " | "),
        "[{’主体词’: ’皮疹’, ’发生状态’: ’否定’, ’描述词’: [], ’解剖部位’: []}]",
    ],
)
def test_an_event_among_other_words(reply):
    assert read("events", reply) == {("皮疹", "否定", (), ())}


@pytest.mark.parametrize(
    "closing",
    [
        "\n（注：既往史没有问到）",
        "\n\n（以上根据对话整理）",
        "\n\n---\n医生签名：____",
        "\n\n需要注意的是：信息有限。",
        "\n\n如需修改，请告诉我。",
    ],
)
def test_a_closing_remark_is_no_part_of_the_last_section(closing):
    reading = read_reply("**诊断**\n湿疹。\n**建议**\n保湿。" + closing, REPORT)
    assert reading.value == {"诊断": "湿疹。", "建议": "保湿。"}


@pytest.mark.parametrize("lay_out", [str, lambda text: text.replace("：", ":").replace("文本", "**文本**")])
def test_an_echo_is_known_whatever_its_layout_and_residue(lay_out):
    prompt = "给下面的句子分类。\n可选类别：\n[Age, Sign, Diet]\n示例1\n文本：\n素食者\n类别：\nDiet\n\n"
    prompt += "文本：\n年龄&lt;18岁\n类别：\n"
    assert read("label", without_html(lay_out(prompt) + "Age"), prompt) == {"age"}
    assert read("label", without_html(lay_out(prompt)), prompt) is None
