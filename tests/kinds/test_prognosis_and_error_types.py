import json

import pytest
from builders import cli, read_jsonl
from hypothesis import given
from hypothesis import strategies as st
from reading import check_any_text, read_reply

from medbench.question import Question

SHOWN = {"预测结局": "死亡", "理由": "多个器官已经衰竭，各种抢救均无反应。"}
CASE = Question(
    f"估计下面病人的结局（可选：治愈、好转、未愈、死亡）。\n"
    f"示例：\n{json.dumps(SHOWN, ensure_ascii=False)}\n\n"
    "病人三十岁，阑尾切除后第三天，已经下床。",
    "prognosis",
)
REPORT = Question(
    "给这份报告挑错。候选错误类型：{'错别字', '单位错误', '方位错误', '多字或少字'}\n示例：\n"
    '{"方位错误": "左肾应作右肾"}\n\n报告：肝内见一囊种，直径5m。\n\n答：',
    "error_types",
)


def read(answer, question):
    reading = read_reply(answer, question)
    return reading and set(reading.value)


@pytest.mark.parametrize(
    ("answer", "outcomes"),
    [
        ({"预测结局": "治愈", "理由": "不会死亡"}, "治愈"),
        ({"answer": {"预测结局": "未愈"}}, "未愈"),
        ('```json\n{\n "answer": {\n  "预测结局": "好转",\n  "理由": "远期结局为治愈"\n }\n}\n```', "好转"),
        ('{"预测结局": "死亡", "理由": "脑疝', "死亡"),
        ("好转", "好转"),
        ("治愈。手术顺利，死亡风险低。", "治愈"),
        ("预测结局：好转（接近治愈）\n理由：若复发，结局为未愈。", "好转"),
        ("预测结局：好转，死亡风险低", "好转"),
        ("**预测结局**：临床痊愈", "治愈"),
        ("预测结局：未治愈", "未愈"),
        ("### 预测结局\n**未愈**\n### 理由\n治愈无望", "未愈"),
        ("| 预测结局 | 好转 |", "好转"),
        ("治愈的机会不大。综上，预测患者结局为**好转**。", "好转"),
        ("预测结局：治愈\n再想一想。\n最终结局：好转", "好转"),
        ("预测结局：好转或治愈", "好转 治愈"),
        ("预测结局：好转（或治愈）", "好转 治愈"),
        ("预测结局：未愈/死亡", "未愈 死亡"),
        ({"预测结局": ["未愈", "死亡"]}, "未愈 死亡"),
        (f"{CASE.prompt}\n预测结局：治愈", "治愈"),
        (CASE.prompt, None),
        (json.dumps(SHOWN, ensure_ascii=False, indent=1), None),
        ("预测结局：治愈、好转、未愈、死亡", None),
        ("抱歉，我无法预测结局是治愈还是好转。", None),
        ("死亡风险较低，结局不是未愈。", None),
        ({"理由": "治愈"}, None),
        ("无", None),
    ],
)
def test_outcomes(answer, outcomes):
    assert read(answer, CASE) == (outcomes and set(outcomes.split()))


def test_a_prompt_may_offer_outcomes_of_its_own():
    assert read("结局：复发", Question("候选结局：缓解、复发、进展。\n\n病例：略", "prognosis")) == {"复发"}


@pytest.mark.parametrize(
    ("answer", "types"),
    [
        ({"错别字": "囊种改囊肿", "单位错误": ["m改mm"]}, "错别字 单位错误"),
        ('[{"错误类型": "错别字", "修改建议": "并非单位错误"}]', "错别字"),
        ('```json\n{"错别字1": "甲", "错别字2": "乙"}\n```', "错别字"),
        ('{"错别字": "囊种", "单位错误": "无", "方位错误": "未发现方位错误。"}', "错别字"),
        ('{"错别字": "无强化写成了无墙化"}', "错别字"),
        ('{"标点错误": "少了句号"}', "标点错误"),
        ('{"方位错误": "左叶应作右叶"}', "方位错误"),
        ('{"错别字": "囊种", "单位错误": "m应', "错别字 单位错误"),
        ("错别字: 描述：囊种\n多字或少字：诊断：漏了[肝]字", "错别字 多字或少字"),
        ("1. **错别字**：囊种\n2. **单位错误**：未发现\n3. 标点错误：少了句号", "错别字 标点错误"),
        ("错误类型：错别字，修改建议：囊肿\n错误类型：语病\n修改建议：重写", "错别字 语病"),
        ("### 错别字\n囊种\n### 单位错误\n无", "错别字"),
        ("| 错误类型 | 修改建议 |\n|---|---|\n| 单位错误 | mm |", "单位错误"),
        ("错别字、单位错误", "错别字 单位错误"),
        ("报告存在错别字，未发现单位错误。", "错别字"),
        ({}, ""),
        ("[]", ""),
        ("```json\n{}\n```", ""),
        ("该报告未发现问题。", ""),
        ("报告无误。", ""),
        ("错别字：无\n单位错误：无", ""),
        (REPORT.prompt, None),
        ('{"方位错误": "左肾应作右肾"}', None),
        ('{"错误类型": "修改建议"}', None),
        ("错别字、单位错误、方位错误、多字或少字", None),
        ("抱歉，我无法判断是否存在错别字。", None),
        ({"error": {"message": "rate limit"}}, None),
        ("{", None),
    ],
)
def test_types_of_error(answer, types):
    assert read(answer, REPORT) == (None if types is None else set(types.split()))


PIECES = [*'{}[]()（）"：:，、|\n#*', "预测结局", "治愈", "或", "错别字", "错误类型", "无", "答案"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([CASE, REPORT]))
def test_any_text_is_read_or_refused(text, question):
    answer = "预测结局：好转" if question is CASE else "单位错误：应作毫米"
    reading = check_any_text(text, question, question.kind, answer)
    assert reading is None or all(reading.value)


@pytest.mark.parametrize(
    ("dataset", "table", "golds"),
    [
        ("MedOutcome", "病例,预测结局,理由\n甲病,好转,热退\n", [{"预测结局": "好转", "理由": "热退"}]),
        ("MedOutcome", "病例,答案,理由\n甲病,好转,热退\n", [{"预测结局": "好转", "理由": "热退"}]),
        (
            "MedOutcome",
            '病例,答案\n甲病,"预测结局：好转\n理由：热退"\n乙病,治愈。已切除\n',
            [{"预测结局": "好转", "理由": "热退"}, "治愈。已切除"],
        ),
        (
            "MedReportQC",
            "报告,错误类型,修改建议\n甲片,错别字,改种为肿\n甲片,标点错误,加句号\n乙片,无,\n",
            [{"错别字": "改种为肿", "标点错误": "加句号"}, {}],
        ),
        ("MedReportQC", "报告,答案\n甲片,错别字：改种为肿\n乙片,{}\n", [{"错别字": "改种为肿"}, {}]),
    ],
)
def test_imported_gold_keeps_its_text(tmp_path, dataset, table, golds):
    (tmp_path / "table.csv").write_text(table, encoding="utf-8")
    imported = cli("import", tmp_path / "table.csv", "--dataset", dataset, "--out", tmp_path / "suite")
    assert imported.returncode == 0, imported.stderr
    rows = read_jsonl(next((tmp_path / "suite").rglob(f"{dataset}*.jsonl")))
    assert [row["answer"] for row in rows] == golds
