import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import check_any_text, reader

from medbench.extraction.folding import fold
from medbench.question import Question

TERMS = ["胃溃疡", "胃溃疡伴出血", "贫血", "关节脱位、扭伤和劳损", "肾病,3期", "肾病", "内瘤变II级[CINII级]"]
PROMPT = (
    "为医生写下的诊断挑出对应的标准写法，多个用##连接。\n\n"
    "短语：\n脑袋疼\n\n候选词：\n头痛\n腹痛\n\n标准词：\n头痛\n\n"
    "短语：\n胃溃疡出血并贫血\n\n候选词：\n胃溃疡\n胃溃疡伴出血##贫血\n关节脱位、扭伤和劳损\n"
    '"肾病,3期##肾病"\n内瘤变II级[CINII级]\n标准词：\n'
)


def read(answer, prompt=PROMPT):
    reading = reader("terms")(answer, Question(prompt))
    return reading and set(reading.value)


@pytest.mark.parametrize(
    "reply",
    [
        "胃溃疡伴出血##贫血",
        "<贫血 ## 胃溃疡伴出血>",
        '"胃溃疡伴出血##贫血"',
        "归一化术语：\n胃溃疡伴出血\n贫血",
        "标准词是：胃溃疡伴出血，贫血\n\n过程：候选词中的“胃溃疡”不够具体。",
        "胃溃疡伴出血和贫血",
        "胃溃疡出血并贫血 -> 胃溃疡伴出血##贫血",
        "胃溃疡出血：胃溃疡伴出血\n血少：贫血",
        "K25.4 胃溃疡伴出血\nD64.9 贫血",
        "1. 胃溃疡伴出血（K25.4）\n2. 贫血 (D64.9)",
        '["胃溃疡伴出血##贫血"]',
        '```json\n{"标准词": ["胃溃疡伴出血", "贫血"]}\n```',
        "短语“胃溃疡出血并贫血”应归一化为“胃溃疡伴出血”和“贫血”。",
        "“胃溃疡”不够具体，因此选择胃溃疡伴出血##贫血。",
        PROMPT[PROMPT.rindex("短语") :] + "胃溃疡伴出血\n贫血",
        "胃溃疡伴出血##贫血\n\n短语：\n肚子疼\n\n候选词：\n腹痛\n肾病\n\n标准词：\n腹痛",
        PROMPT + "胃溃疡伴出血##贫血",
    ],
)
def test_forms_that_chat_models_write(reply):
    assert read(reply) == {"胃溃疡伴出血", "贫血"}


@pytest.mark.parametrize(
    ("reply", "terms"),
    [
        ("关节脱位、扭伤和劳损", ["关节脱位、扭伤和劳损"]),
        ("关节脱位、扭伤和劳损、贫血", ["关节脱位、扭伤和劳损", "贫血"]),
        ("肾病，3期", ["肾病,3期"]),
        ("肾病,4期", ["肾病,4期"]),
        ("肾病(IgA型)", ["肾病(IgA型)"]),
        ("内瘤变II级[CINII级]", ["内瘤变II级[CINII级]"]),
        ("缺铁性贫血", ["缺铁性贫血"]),
        ("应归一化为缺铁性贫血。", ["缺铁性贫血"]),
        ("贫血##胃出血", ["贫血", "胃出血"]),
        ("贫血、胃出血", ["贫血", "胃出血"]),
        ("贫血，一种血液病", ["贫血"]),
        ("贫血，不是肾病", ["贫血"]),
        ("贫血（而非肾病）", ["贫血"]),
        ("贫血，非霍奇金淋巴瘤", ["贫血", "非霍奇金淋巴瘤"]),
        ("血色素低可映射到贫血", ["贫血"]),
        ("血色素低和贫血意思一致", ["贫血"]),
        ("It matches 贫血.", ["贫血"]),
        ("贫血\n解释\n患者血红蛋白偏低", ["贫血"]),
        ("胃溃疡出血并贫血", ["胃溃疡出血并贫血"]),
        ("无脉症", ["无脉症"]),
        ("没有对应的标准词", []),
        (["贫血、胃溃疡", "甲##乙"], ["贫血、胃溃疡", "甲##乙"]),
    ],
)
def test_a_term_keeps_its_own_punctuation(reply, terms):
    assert read(reply) == set(map(fold, terms))


@pytest.mark.parametrize(
    "reply",
    [
        "标准词：",
        "对不起，我不能回答这个问题。",
        "“贫血”不匹配。",
        "血色素高不等同于贫血",
        "无法映射到贫血",
        "贫血是指血红蛋白偏低，胃溃疡是胃的疾病。",
        PROMPT,
        PROMPT[: PROMPT.rindex("短语")],
        PROMPT[PROMPT.index("短语") :],
        PROMPT[PROMPT.rindex("候选词") :],
    ],
)
def test_no_answer(reply):
    assert read(reply) is None


@given(
    st.lists(st.sampled_from([*TERMS, "2型糖尿病", "损伤,部位未特指", "骨髓瘤(IgG型)", "癣"]), min_size=1),
    st.sampled_from(["{}", '"{}"', "<{}>", "归一化术语：\n{}"]),
    st.sampled_from([PROMPT, ""]),
)
def test_official_forms_read_back(terms, form, prompt):
    assert read(form.format("##".join(terms)), prompt) == set(map(fold, terms))


@given(
    st.lists(st.sampled_from([*'\n#、，,。：()[]{}"“”\udc00 ', *TERMS, "选择", "短语", "候选词", "标准词"]))
)
def test_any_text(pieces):
    reply = "".join(pieces)
    for prompt in (PROMPT, reply):
        check_any_text(reply, Question(prompt), "terms", "贫血##肾病")


def test_every_native_label_reads_back(real_data):
    rows = json.loads((real_data / "public/CBLUE/CHIP-CDN_dev.json").read_text(encoding="utf-8"))
    for row in rows:
        gold = row["normalized_result"]
        terms = set(map(fold, gold.strip('"').split("##")))
        assert read(gold, row["text"]) == terms
        assert read(gold, PROMPT.replace("胃溃疡伴出血##贫血", gold)) == terms
