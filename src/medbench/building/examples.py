"""The example answer beside each dataset's questions. It shows the form, and comes from no suite."""

from typing import Any

from medbench.catalog import Dataset, Kind

_ANSWERS = {
    Kind.OPTION: "<A>",
    Kind.OPTIONS: "<A, C>",
    Kind.LABEL: "类别名称",
    Kind.DEPARTMENTS: "甲科|乙科",
    Kind.TERMS: "标准名称一##标准名称二",
    Kind.ENTITIES: "药物：实体一, 实体二\n疾病：实体三",
    Kind.TRIPLES: "关系类型：药物治疗，头实体：实体一，尾实体：实体二。",
    Kind.EVENTS: "[{'主体词': '某症状', '发生状态': '', '描述词': ['某描述'], '解剖部位': ['某部位']}]",
    Kind.FIELDS: "{'字段一': '值一', '字段二': '值二'}",
    Kind.PROGNOSIS: '{"预测结局": "好转", "理由": "一段文字。"}',
    Kind.FAULTS: '{"错别字": "一段文字。", "单位错误": "一段文字。"}',
    Kind.TEXT: "一段文字。",
}


def example_row(name: str, dataset: Dataset | None) -> dict[str, Any]:
    if dataset and dataset.sections:
        answer = "\n".join(f"{heading}：一段文字。" for heading in dataset.sections)
    else:
        answer = _ANSWERS[dataset.kind if dataset else Kind.TEXT]
    question = "（原题照抄。本文件只示范answer的写法，不是题目，也不必提交。）"
    return {"question": question, "options": None, "answer": answer, "other": {"source": name}}
