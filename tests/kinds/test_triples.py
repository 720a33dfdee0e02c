import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import reader

from medbench.extraction.folding import fold
from medbench.kinds.triples import RELATIONS
from medbench.question import Question

KEYS = ("关系类型", "头实体", "尾实体")
NAMES = st.text("肺炎发热、，ABx19-", max_size=5).map("甲{}乙".format)


def read(answer):
    reading = reader("triples")(answer, Question("请完成任务。"))
    return reading and reading.value


def folded(triples):
    return {tuple(map(fold, triple)) for triple in triples}


@pytest.mark.parametrize(
    "reply",
    [
        "关系类型：病因，头实体：流感，尾实体：病毒。\n关系类型：病因，头实体：流感，尾实体：受凉。",
        "关系：“病因”，头实体：“流感”，尾实体：“病毒”；关系：“病因”，头实体：“流感”，尾实体：“受凉”",
        '"关系类型:“病因”,头实体:流感, 尾实体:“病毒"\n关系类型:病因,头实体:流感,尾实体:受凉。"',
        "1. **头实体**：流感\n   **关系**：病因\n   **尾实体**：病毒\n2. 头实体：流感\n关系：病因\n"
        "尾实体：受凉",
        "**病因**\n- 头实体：流感，尾实体：病毒\n- 头实体：流感，尾实体：受凉",
        "具有病因关系的头尾实体对如下：头实体为流感，尾实体为病毒。头实体为流感，尾实体为受凉。",
        "（关系：病因，头实体：流感，尾实体：病毒）；（关系：病因，头实体：流感，尾实体：受凉）",
        "| 头实体 | 关系 | 尾实体 |\n|---|---|---|\n| 流感 | 病因 | 病毒 |\n| 流感 | 病因 | 受凉 |",
        '{"三元组": [{"relation": "病因", "head": "流感", "tail": ["病毒", "受凉"]}, '
        '{"relation": "预防", "he',
        '[{"predicate": "病因", "subject": "流感", "object": {"@value": "病毒"}},\n'
        '{"关系": "病因", "头实体": "流感", "尾实体": "受凉"}]',
        "[('流感', '病因', '病毒'), ('病因', '流感', '受凉')]",
        "(流感, 病因, 病毒), (流感, 病因, 受凉)",
        "- 流感 -> 病因 -> 病毒\n- 流感 → 病因 → 受凉",
    ],
)
def test_forms(reply):
    assert read(reply) == {("病因", "流感", "病毒"), ("病因", "流感", "受凉")}


@pytest.mark.parametrize(
    ("reply", "triples"),
    [
        ("关系类型：转x移部位，头实体：肺癌，尾实体：骨。", {("转移部位", "肺癌", "骨")}),
        ("关系类型：相关（导致），头实体：甲，乙，尾实体：丙、丁。", {("相关(导致)", "甲,乙", "丙、丁")}),
        ("关系类型：自造，头实体：甲，尾实体：乙。", {("自造", "甲", "乙")}),
        ("关系类型：“”，头实体：甲，尾实体：乙。", {("", "甲", "乙")}),
        ("关系类型：病因，头实体：甲，尾实体：乙。\n关系类型：病因，头实体：丙", {("病因", "甲", "乙")}),
        ("关系类型：“”，头实体：“”，尾实体：“”。", set()),
        ("关系类型：病因，头实体：无，尾实体：无。", set()),
        ("头实体：多为疾病名称", None),
        ("可选：病因、预防、筛查", None),
        ("['病因', '预防', '筛查']", None),
    ],
)
def test_odd_triples(reply, triples):
    assert read(reply) == triples


@given(st.lists(st.tuples(st.sampled_from(RELATIONS), NAMES, NAMES), min_size=1, max_size=4))
def test_official_forms_read_back(triples):
    gold = [dict(zip(KEYS, triple, strict=True)) for triple in triples]
    for written in (
        gold,
        json.dumps(gold),
        "；".join("关系：“{}”，头实体：“{}”，尾实体：“{}”".format(*triple) for triple in triples),
        "\n".join("关系类型：{}，头实体：{}，尾实体：{}。".format(*triple) for triple in triples),
    ):
        assert read(written) == folded(triples)


def test_native_labels_read_back(real_data):
    relations = set()
    for line in (real_data / "public/CBLUE/CMeIE_dev.json").read_bytes().splitlines():
        triples = [
            (t["predicate"], t["subject"], t["object"]["@value"]) for t in json.loads(line)["spo_list"]
        ]
        gold = [dict(zip(KEYS, triple, strict=True)) for triple in triples]
        assert (
            read(gold)
            == read(json.dumps(gold, ensure_ascii=False))
            == read(json.dumps(gold))
            == folded(triples)
        )
        relations |= {triple[0] for triple in triples}
    assert sorted(relations) == sorted(RELATIONS)
