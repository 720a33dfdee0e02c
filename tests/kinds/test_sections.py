import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import check_any_text, reader

from medbench.question import Question

FORM = ("主诉", "现病史", "既往史", "诊断", "建议")
PROMPT = (
    "把下面的对话整理成一份门诊记录，格式如下：\n主诉：“”\n现病史：“”\n既往史：“”\n诊断：“”\n建议：“”\n\n"
    "对话：\n病人：我从昨天晚上开始肚子疼，还拉了三次。\n\n记录：\n主诉：腹痛一天\n现病史：腹泻三次\n建议：补液\n\n"
    "对话：\n病人：我咳嗽三天了，没有痰，也不发烧。\n\n记录：\n"
)
REPORT = {"主诉": "咳嗽三天", "现病史": "干咳，无发热", "建议": "多喝水"}
LINES = "主诉：咳嗽三天\n现病史：干咳，无发热\n既往史：无\n诊断：\n建议：多喝水"


def read(answer, form=FORM):
    reading = reader("sections")(answer, Question(PROMPT, sections=form))
    return reading and reading.value


@pytest.mark.parametrize(
    "reply",
    [
        LINES,
        LINES.replace("\n", "\r\n\t"),
        LINES.replace("\n", "\\n"),
        LINES.replace("\n", "；"),
        '主诉：“咳嗽三天”  \n现病史: "干咳，无发热”\n既往史：“无。”\n建议：“多喝水',
        "### 主诉\n咳嗽三天\n\n**现病史**：“干咳，无发热”\n既往史：无\n建议：多喝水",
        "# 门诊记录\n## 一、主诉\n咳嗽三天\n## 二、现病史\n干咳，无发热\n## 查体\n咽红\n## 建议\n多喝水",
        "- **主诉：**咳嗽三天\n- **现病史：**干咳，无发热\n- **建议：**多喝水\n- **备注：**信息有限",
        "【主诉】咳嗽三天\n【现病史】干咳，无发热\n【建议】多喝水",
        "1. 患者主诉：咳嗽三天\n2. 現病史：干咳，无发热\n3. 治疗建议：多喝水",
        "主诉：咳嗽三天\n现病史：干咳，无发热\n查体要点：咽红\n扁桃体不大\n过敏史：青霉素\n建议：多喝水",
        f"好的，记录如下：\n\n{LINES}\n\n以上记录仅供参考。",
        f"{LINES}\n\n**备注：**\n对话没有提到既往史。",
        f"```\n{LINES}\n```\n还需要别的吗？",
        f"{LINES}\n\n---\n\n还需要别的吗？",
        "病人三十岁。主诉：咳嗽三天\n现病史：干咳，无发热\n既往史：无\n建议：多喝水",
        "患者的主诉为“咳嗽三天”，现病史为“干咳，无发热”，建议是“多喝水”。",
        "|项目|内容|\n|---|---|\n|**主诉**|咳嗽三天|\n|现病史|干咳，无发热|\n|诊断||\n|建议|多喝水|\n完毕",
        "| 主诉 | 现病史 | 诊断 | 建议 |\n|---|---|---|---|\n| 咳嗽三天 | 干咳，无发热 | - | 多喝水 |",
        f"```json\n{json.dumps(REPORT | {'诊断': None, '备注': '略'}, ensure_ascii=False, indent=2)}\n```",
        json.dumps({"记录": REPORT}),
        str(REPORT)[:-2],
        f"{LINES}\n{LINES}\n主诉：咳",
        f"主诉：\n现病史：\n既往史：\n诊断：\n建议：\n\n{LINES}",
        f"{LINES.replace('三天', '两天')}\n\n修改后的记录：\n{LINES}",
        f"{LINES}\n\n对话：\n病人：我头疼。\n\n记录：\n{LINES.replace('咳嗽', '头疼')}",
        PROMPT + LINES,
        REPORT | {"既往史": "无", "诊断": []},
    ],
)
def test_forms_that_chat_models_write(reply):
    assert read(reply) == REPORT


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("建议", "1. 用药：止咳糖浆\n2. 饮食：清淡\n   - 注意：少吃甜食"),
        ("建议", "用药建议：止咳糖浆\n\n注意事项：多休息"),
        ("建议", "多喝水。\n\n如有发热，请及时就医。"),
        ("现病史", "咳嗽三天。\n体温：37.5℃"),
        ("现病史", "- 起病：三天前\n- 诊断：外院考虑肺炎"),
        ("现病史", "外院就诊，诊断：肺炎。"),
        ("现病史", "“感冒”后出现“鼻塞”"),
    ],
)
def test_a_section_keeps_its_text_and_subheadings(heading, text):
    report = {"主诉": "咳嗽", "现病史": "干咳", "诊断": "感冒", "建议": "休息"} | {heading: text}
    assert read("\n".join(f"{name}：\n{value}" for name, value in report.items())) == report


def test_a_comment_after_the_last_history_is_not_part_of_it():
    reply = "主诉：咳嗽\n\n家族史：父亲有哮喘\n\n医生建议多喝水。"
    assert read(reply, ("主诉", "家族史")) == {"主诉": "咳嗽", "家族史": "父亲有哮喘"}


def test_nested_values_become_lines():
    answer = {"主诉": ["咳嗽", "咽痛"], "既往史": {"手术": "无", "过敏": "不详"}, "建议": {"用药": "糖浆"}}
    assert read(answer) == {"主诉": "咳嗽\n咽痛", "建议": "用药：糖浆"}


def test_gold_as_a_value_is_never_split():
    assert read({"主诉": "咳嗽\n诊断：感冒"}) == {"主诉": "咳嗽\n诊断：感冒"}


@pytest.mark.parametrize(
    "text",
    [
        *[
            "",
            "无",
            "“无。”",
            "暂缺",
            "不详",
            "N/A",
            "—",
            "（未提及）",
            "无特殊",
            "无相关信息",
            "未进行相关检查",
        ],
        *[
            "未询问",
            "资料缺失",
            "无法从对话中得知",
            "暂无相关信息，建议补充询问。",
            "医生未问及，患者也未说明。",
        ],
        *["Not mentioned in the dialogue.", "抱歉，对话里没有谈到是否手术、有无过敏。"],
        *["患者无明显既往病史。", "对话中未提及患者的手术史。", "居住地、职业等信息未提供", "无（未问及）"],
        *[
            "病史不详，未提及",
            "患者为幼儿，此项不适用",
            "对于既往史，对话中未提及",
            "\n- 手术：无\n- 过敏：未提及",
        ],
    ],
)
def test_words_for_an_empty_section(text):
    assert read(f"主诉：咳嗽\n既往史：{text}") == {"主诉": "咳嗽"}


@pytest.mark.parametrize(
    "text",
    [
        *["无发热", "无药物过敏史", "未婚", "否认高血压", "检查未见异常", "服药不详", "有哮喘，其余未提及"],
        *["未提及手术史，有糖尿病", "未询问手术史，有哮喘", "青霉素过敏其余未提及", "无（但对花粉过敏）"],
    ],
)
def test_a_denial_is_not_an_empty_section(text):
    assert read(f"既往史：{text}") == {"既往史": text}


@pytest.mark.parametrize(
    "reply", ["主诉：无\n现病史：无\n建议：无", "主诉：“”\n现病史：“”", '{"主诉": ""}', "无", {}]
)
def test_a_blank_form_is_empty(reply):
    assert read(reply) == {}


@pytest.mark.parametrize(
    "reply",
    [
        *[
            "",
            "抱歉，我不能写病历。",
            "请告诉我主诉是什么，诊断是什么，建议是什么。",
            None,
            ["咳嗽"],
            {"备注": "略"},
        ],
        *[PROMPT, " ".join(PROMPT.split()), PROMPT[:-20], PROMPT[PROMPT.index("对话：") :]],
    ],
)
def test_no_answer(reply):
    assert read(reply) is None


def test_evidence_leaves_out_the_preamble_and_the_closing_remark():
    reading = reader("sections")(f"好的：\n{LINES}\n\n以上仅供参考。", Question(PROMPT, sections=FORM))
    assert reading.evidence == LINES


@given(
    st.dictionaries(
        st.sampled_from(FORM),
        st.from_regex(r"[咳热痛][咳热痛无，。；、：（）0-9a-z.%]{0,12}", fullmatch=True),
    ),
    st.sampled_from(["", "无"]),
)
def test_official_forms_read_back(report, blank):
    form = {heading: report.get(heading, blank) for heading in FORM}
    for line in ("{}：{}", "\t{}：“{}” "):
        assert read("\n".join(line.format(*section) for section in form.items())) == report
    assert read(f"```json{json.dumps(form, ensure_ascii=False)}```") == report
    assert read(form) == report


@given(
    st.lists(st.sampled_from([*'\n\n|：：，。（）[]{}"“”*#-\ud800 ', *FORM, "无", "咳", "备注", "为", "```"]))
)
def test_any_text(pieces):
    reply = "".join(pieces)
    reading = check_any_text(reply, Question(PROMPT, sections=FORM), "sections", LINES)
    assert reading is None or set(reading.value) <= set(FORM)
    assert not read(reply, form=())


@pytest.mark.parametrize(
    "path", ["pulse-gpt-4/suite/DBMHG_test.jsonl", "imcs-qwen2.5-1.5b/suite/IMCS-V2-MRG_test.jsonl"]
)
def test_real_gold_reads_back(real_data, path):
    for row in map(json.loads, (real_data / "replies" / path).read_text(encoding="utf-8").splitlines()):
        gold = row["answer"]
        form = (
            gold
            if isinstance(gold, dict)
            else dict(re.findall(r"(?ms)^(主诉|..史)[:：](.*?)(?=^..史[:：]|\Z)", gold))
        )
        reading = reader("sections")(gold, Question(row["question"], sections=tuple(form)))
        assert reading.value == {
            heading: text.strip() for heading, text in form.items() if text.strip() != "无"
        }
