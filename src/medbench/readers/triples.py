"""Reads relations as (relation, head, tail)."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from medbench.extraction.folding import fold
from medbench.extraction.literals import find_literals, strings_in
from medbench.extraction.markup import Line, is_none, plain_lines, split_outside_brackets, table_cells
from medbench.question import Question
from medbench.readers.reading import Item, Items, Reading
from medbench.readers.structured.passages import read_answer
from medbench.readers.structured.records import (
    Found,
    Labels,
    Record,
    containers_in,
    gather,
    labelled_records,
    literal_records,
    table_records,
    value_records,
)
from medbench.readers.structured.values import bare_value

# fmt: off
RELATIONS = [
    "预防", "阶段", "就诊科室", "同义词",
    "辅助治疗", "化疗", "放射治疗", "手术治疗", "药物治疗",
    "实验室检查", "影像学检查", "辅助检查", "组织学检查", "内窥镜检查", "筛查",
    "多发群体", "发病率", "发病年龄", "多发地区", "发病性别倾向", "死亡率", "多发季节", "传播途径",
    "并发症", "病理分型", "相关（导致）", "鉴别诊断", "相关（转化）", "相关（症状）",
    "临床表现", "治疗后症状", "侵及周围组织转移的症状",
    "病因", "高危因素", "风险评估因素", "病史", "遗传因素", "发病机制", "病理生理",
    "发病部位", "转移部位", "外侵部位", "预后状况", "预后生存率",
]
# fmt: on
"""The 44 relations of CMeIE's schema."""

# v2's prompt misspells one relation, and models copy it.
_SPELLINGS = {fold(relation): fold(relation) for relation in RELATIONS} | {"转x移部位": "转移部位"}

_RELATION, _HEAD, _TAIL = _KEYS = ("关系类型", "头实体", "尾实体")
_LABELS = Labels(
    {
        _RELATION: "关系 關係 關係類型 relation relation_type predicate",
        _HEAD: "頭實體 主体 head head_entity subject",
        _TAIL: "尾實體 客体 tail tail_entity object",
    }
)
_TITLE = re.compile(r"(?:具有)?(.{2,15}?)(?:关系.{0,10}?)?(?:[:：，,]|$)")
_IS = re.compile(r"(?<![^\s，,；;。：:])([头尾]实体)[为是]")
_ARROW = re.compile(r"(?<![-—])[-—]++>|→|(?<!—)—++| -++ ")
_BETWEEN_TUPLES = re.compile(r"(?<=[)）]) ?[,，;；、] ?(?=[(（])")


def read_triples(answer: object, question: Question) -> Reading[Items] | None:
    return read_answer(answer, question.prompt, _from_value, _from_text)


def _from_value(value: object) -> Items | None:
    records = [record for record in value_records(value, _LABELS) if len(record) == len(_KEYS)]
    records = records or list(_listed(value))
    triples = frozenset(triple for record in records for triple in _triples(record, exact=True))
    return triples if records else None


def _from_text(text: str) -> Reading[Items] | None:
    def read(records: Iterable[tuple[Record, int, int]]) -> Reading[Items] | None:
        whole = (entry for entry in records if len(entry[0]) in (0, len(_KEYS)))
        return gather(
            text, (Found(_triples(record, exact=False), start, end) for record, start, end in whole)
        )

    lines = plain_lines(text)
    labelled = [replace(line, text=_with_labels(line.text)) for line in lines]
    return (
        read(literal_records(text, _LABELS, len(_KEYS)))
        or read(table_records(lines, _LABELS) if "|" in text else ())
        or read(_under_their_relation(labelled_records(labelled, _LABELS)))
        or read(_unlabelled(text, lines))
    )


def _with_labels(line: str) -> str:
    """Label a relation that heads its pairs, and give 头实体为 a colon."""
    title = _TITLE.match(line)
    if title and fold(title[1]) in _SPELLINGS:
        line = f"{_RELATION}：{title[1]}；{line[title.end() :]}"
    return _IS.sub(r"\1：", line) if "实体为" in line or "实体是" in line else line


def _under_their_relation(records: Iterable[tuple[Record, int, int]]) -> Iterator[tuple[Record, int, int]]:
    """A relation named once stands for all the pairs after it."""
    inherited: Record = {}
    for record, start, end in records:
        if _RELATION in record:
            inherited = {_RELATION: record[_RELATION]} if fold(str(record[_RELATION])) in _SPELLINGS else {}
        yield inherited | record, start, end


def _unlabelled(text: str, lines: list[Line]) -> Iterator[tuple[Record, int, int]]:
    """Triples written as three parts, in a literal or on a line."""
    literals = [
        (record, found.start, found.end) for found in find_literals(text) for record in _listed(found.value)
    ]
    yield from literals
    for line in [] if literals else lines:
        for written in _BETWEEN_TUPLES.split(line.text.rstrip("。，,；;")):
            if record := _in_order(_parts(written)):
                yield record, line.start, line.end


def _parts(written: str) -> list[str]:
    if written[:1] in ("(", "（", "<") and written[-1:] in (")", "）", ">"):
        parts = split_outside_brackets(written[1:-1], ",，")
    else:
        parts = table_cells(written) or _ARROW.split(written)
    return [bare_value(part) for part in parts]


def _listed(value: object) -> Iterator[Record]:
    for found in containers_in(value):
        is_flat = isinstance(found, list) and all(isinstance(part, str) for part in found)
        if is_flat and (record := _in_order(strings_in(found))):
            yield record


def _in_order(parts: list[str]) -> Record | None:
    """Three parts, of which a known relation is one; the head comes before the tail."""
    if len(parts) != len(_KEYS):
        return None
    places = [place for place in (1, 0, 2) if fold(parts[place]) in _SPELLINGS]
    if not places or len(places) == len(_KEYS):
        return None
    head, tail = parts[: places[0]] + parts[places[0] + 1 :]
    return {_RELATION: parts[places[0]], _HEAD: head, _TAIL: tail}


def _out_of_slots(record: Record) -> Record:
    """Brackets around every part, as in 头实体：<流感>, are the form's and not the entity's."""
    if isinstance(head := record.get(_HEAD), str) and head[:1].isalnum():
        return record
    parts = {key: part for key, part in record.items() if isinstance(part, str)}
    is_slotted = all(part[:1] + part[-1:] in ("<>", "[]", "【】") for part in parts.values())
    return record | {key: part[1:-1] for key, part in parts.items()} if is_slotted else record


def _triples(record: Record, exact: bool) -> list[Item]:
    """A triple for each tail, or none for a blank form."""
    record = record if exact else _out_of_slots(record)
    relation, head = (fold("、".join(strings_in(record.get(key)))) for key in (_RELATION, _HEAD))
    tails = [fold(tail) for tail in strings_in(record.get(_TAIL))] or [""]
    is_blank = (lambda part: not part) if exact else is_none
    has_head = not is_blank(head)
    # 尾实体：未提及 says that the text has no such relation.
    stated = [tail for tail in tails if not is_blank(tail) or (has_head and not tail.isalpha())]
    return [(_SPELLINGS.get(relation, relation), head, tail) for tail in stated]
