"""Reads clinical events as (subject, status, descriptions, sites)."""

import re
from collections.abc import Iterable
from functools import partial

from medbench.extraction.folding import fold
from medbench.extraction.literals import strings_in
from medbench.extraction.markup import is_none, plain_lines
from medbench.question import Question
from medbench.readers.reading import Item, Items, Reading
from medbench.readers.structured.passages import read_answer
from medbench.readers.structured.records import (
    Found,
    Labels,
    Record,
    column_records,
    gather,
    labelled_records,
    literal_records,
    table_records,
    value_records,
)
from medbench.readers.structured.values import members

_SUBJECT, _STATUS, _DESCRIPTIONS, _SITES = _KEYS = ("主体词", "发生状态", "描述词", "解剖部位")
_LABELS = Labels(
    {
        _SUBJECT: "主体 主體詞 core_name subject",
        _STATUS: "状态 發生狀態 tendency status",
        _DESCRIPTIONS: "描述 描述詞 character description descriptions",
        _SITES: "部位 anatomy_list anatomy site sites",
    }
)
_UNCERTAIN_BY_DEFAULT = re.compile("默认[为是值]{0,2}[^。\n]{0,3}不确定")
_BEFORE_A_REASON = re.compile("[(,]")
_AFFIRMED = frozenset(["肯定", "确定", "存在", "不标注", "未标注"])


def read_events(answer: object, question: Question) -> Reading[Items] | None:
    # Where the prompt has 不确定 written for "no status", the two cannot be told apart.
    unmarked = _AFFIRMED | {"不确定"} if _UNCERTAIN_BY_DEFAULT.search(question.prompt) else _AFFIRMED
    return read_answer(answer, question.prompt, partial(_from_value, unmarked), partial(_from_text, unmarked))


def _from_value(unmarked: frozenset[str], value: object) -> Items | None:
    records = [record for record in value_records(value, _LABELS) if _SUBJECT in record]
    events = frozenset(event for record in records for event in _events(record, unmarked, exact=True))
    return events if records else None


def _from_text(unmarked: frozenset[str], text: str) -> Reading[Items] | None:
    def read(records: Iterable[tuple[Record, int, int]], fewest_keys: int) -> Reading[Items] | None:
        return gather(
            text,
            (
                Found(_events(record, unmarked, exact=False), start, end)
                for record, start, end in records
                if not record or (_SUBJECT in record and len(record) >= fewest_keys)
            ),
        )

    lines = plain_lines(text)
    return (
        read(literal_records(text, _LABELS, len(_KEYS)), 1)
        or read(column_records(text, _LABELS), 2)
        or read(table_records(lines, _LABELS), 2)
        # A lone 主体词： is more often prose about the task, or a line that was cut off.
        or read(labelled_records(lines, _LABELS), 2)
    )


def _events(record: Record, unmarked: frozenset[str], exact: bool) -> list[Item]:
    """One event, or none for a blank form."""
    subject, status = (fold("、".join(strings_in(record.get(key)))) for key in (_SUBJECT, _STATUS))
    descriptions, sites = (
        tuple(sorted({fold(member) for member in members(record.get(key), exact)} - {""}))
        for key in (_DESCRIPTIONS, _SITES)
    )
    if not descriptions and not sites and (not subject if exact else is_none(subject)):
        return []
    status = _BEFORE_A_REASON.split(status.strip("()"))[0]
    return [(subject, "" if status in unmarked or is_none(status) else status, descriptions, sites)]
