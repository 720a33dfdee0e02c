import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import reader

from medbench.extraction.folding import fold
from medbench.question import Question

KEYS = ("主体词", "发生状态", "描述词", "解剖部位")
WORDS = st.text("痛肿胀ABx19-", max_size=4).map("甲{}".format)
LISTS = st.lists(WORDS, max_size=3)


def read(answer, prompt="请完成任务。"):
    reading = reader("events")(answer, Question(prompt))
    return reading and reading.value


def folded(events):
    return {
        (fold(subject), status, *(tuple(sorted(set(map(fold, words)) - {""})) for words in lists))
        for subject, status, *lists in events
    }


@pytest.mark.parametrize(
    "reply",
    [
        "主体词：痛；发生状态：；描述词：轻，间断；解剖部位：腹。\n主体词：发热；发生状态：否定；"
        "描述词：空；解剖部位：空。",
        "主体词：痛，描述词：间断、轻，解剖部位：腹\n主体词：发热，发生状态：否定",
        "事件1\n- **主体词**：痛\n- 发生状态：肯定\n- 描述词：['轻', '间断']\n- 解剖部位：腹\n\n"
        "事件2\n- **主体词**：发热\n- 发生状态：否定\n- 描述词：[]\n- 解剖部位：无",
        "1.{'主体词': '痛', '描述词': '轻，间断', '解剖部位': '腹'}\n"
        "2.{'主体词': '发热', '发生状态': '否定'}",
        '```json\n[{"主体词": "痛", "发生状态": null, "描述词": ["轻", "间断"], "解剖部位": ["腹"]},\n'
        '{"主体词": "发热", "发生状态": "否定", "描述词": ["空"], "解剖部位": [""]}, '
        '{"主体词": "咳嗽", "发生',
        "| 主体词 | 发生状态 | 描述词 | 解剖部位 |\n|-|-|-|-|\n| 痛 | | 轻、间断 | 腹 |\n"
        "| 发热 | 否定 | - | - |",
        "['主体词', '痛', '发热'], ['发生状态', '', '否定'], ['描述词', ['轻', '间断'], []], "
        "['解剖部位', ['腹'], []]",
    ],
)
def test_forms(reply):
    assert read(reply) == {("痛", "", ("轻", "间断"), ("腹",)), ("发热", "否定", (), ())}


@pytest.mark.parametrize(
    "answer", ["主体词：痛；发生状态：不确定。", [{"主体词": "痛", "发生状态": "不确定"}]]
)
def test_only_the_prompt_makes_uncertain_the_same_as_no_status(answer):
    assert read(answer, "状态可为“不确定”或“否定”。") == {("痛", "不确定", (), ())}
    assert read(answer, "缺少状态时默认为“不确定”。") == {("痛", "", (), ())}


@pytest.mark.parametrize(
    ("answer", "descriptions"),
    [
        ("[{'主体词': 'p63', '描述词': ['(-)']}]", ("(-)",)),
        ("[{'主体词': 'p63', '描述词': ['-']}]", ("-",)),
        ("[{'主体词': 'p63', '描述词': ['每日', '不详']}]", ("不详", "每日")),
        ([{"主体词": "p63", "描述词": ["无"]}], ("无",)),
    ],
)
def test_descriptions_that_look_like_none(answer, descriptions):
    assert read(answer) == {("p63", "", descriptions, ())}


@pytest.mark.parametrize(
    "reply",
    [
        "主体词：咳嗽、发热\n发生状态：均为否定",
        "主体词：咳嗽/发热\n发生状态：否定/否定",
        "{'主体词': ['咳嗽', '发热'], '发生状态': ['否定', '否定'], '描述词': []}",
    ],
)
def test_lists_side_by_side(reply):
    assert read(reply) == {("咳嗽", "否定", (), ()), ("发热", "否定", (), ())}


def test_a_blank_form_says_none_and_a_lone_label_nothing():
    assert read("主体词：空；发生状态：不确定；描述词：空；解剖部位：空。") == frozenset()
    assert read("主体词：一般是症状的名字") is None


@given(
    st.lists(st.tuples(WORDS, st.sampled_from(["", "否定", "不确定"]), LISTS, LISTS), min_size=1, max_size=3)
)
def test_official_forms_read_back(events):
    gold = [dict(zip(KEYS, event, strict=True)) for event in events]
    lines = "\n".join(
        f"主体词：{subject}；发生状态：{status}；描述词：{'，'.join(words) or '空'}；"
        f"解剖部位：{'，'.join(sites) or '空'}。"
        for subject, status, words, sites in events
    )
    for written in (gold, repr(gold), json.dumps(gold), lines):
        assert read(written) == folded(events)


def test_native_labels_read_back(real_data):
    for row in json.loads((real_data / "public/CBLUE/CHIP-CDEE_dev.json").read_bytes()):
        events = [(e["core_name"], e["tendency"], e["character"], e["anatomy_list"]) for e in row["event"]]
        gold = [dict(zip(KEYS, event, strict=True)) for event in events]
        for written in (gold, repr(gold), json.dumps(gold), json.dumps(gold, ensure_ascii=False)):
            assert read(written) == folded(events)
