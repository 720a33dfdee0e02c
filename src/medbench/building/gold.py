"""Turns gold as a person typed it into a JSON value, which no reader has to split again."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from medbench.building.prompts import letters_answer
from medbench.catalog import Kind
from medbench.extraction.folding import fold, fold_width
from medbench.extraction.literals import parse_literal
from medbench.extraction.markup import plain_lines, split_label
from medbench.question import Question
from medbench.readers.kinds import TEXT_KINDS, as_text, read_items, read_text
from medbench.readers.reading import Items

Spell = Callable[[str], str]

_EVENT_KEYS = ("主体词", "发生状态", "描述词", "解剖部位")
_TRIPLE_KEYS = ("关系类型", "头实体", "尾实体")


def stored_gold(answer: object, question: Question) -> object:
    """None if it cannot be read as this kind of answer."""
    if question.kind in TEXT_KINDS:
        return _text_gold(answer, question)
    reading = read_items(answer, question)
    if reading is None and question.options and isinstance(answer, str):
        # In a reply "ca" may be a word; in a column of answers it is letters.
        reading = read_items(answer.upper(), question)
    if reading is None:
        return None
    items: list[Any] = sorted(reading.value, key=str)
    if question.kind in (Kind.OPTION, Kind.OPTIONS):
        return letters_answer(items) if items else None
    if question.kind is Kind.PROGNOSIS and len(items) > 1:
        return None
    if isinstance(answer, dict | list):
        return answer
    if question.kind in (Kind.PROGNOSIS, Kind.FAULTS):
        return _with_its_text(as_text(answer), reading.value, question)
    value = _SHAPES[question.kind](items, _speller(as_text(answer), question.prompt))
    again = read_items(value, question)
    return value if again and again.value == reading.value else answer


def _with_its_text(typed: str, items: Items, question: Question) -> object:
    """An object where the text parts cleanly into one, and otherwise the text as it was typed."""
    if not items:
        return {}
    pairs = [split_label(line.text) for line in plain_lines(typed)]
    labelled = dict(pair for pair in pairs if pair)
    value = parse_literal(typed) or (labelled if len(labelled) == len(pairs) else None)
    again = read_items(value, question)
    return value if again and again.value == items else typed


def _text_gold(answer: object, question: Question) -> object:
    references = []
    for one in answer if isinstance(answer, list) else [answer]:
        reading = read_text(one, question)
        if reading is None:
            return None
        sections = {heading: reading.value.get(heading, "") for heading in question.sections}
        references.append(sections or reading.value[""].strip())
    return references[0] if len(references) == 1 else references or None


def _speller(*texts: str) -> Spell:
    """Readers give folded items; people want to see them as they were written."""

    def spell(item: str) -> str:
        pattern = re.compile(r"\s*".join(map(re.escape, item)), re.IGNORECASE)
        for text in texts:
            narrow = fold_width(text)
            for found in pattern.finditer(narrow):
                for written in (text[found.start() : found.end()], found[0]):
                    if fold(written) == item:
                        return written
        return item

    return spell


def _entities(items: list[Any], spell: Spell) -> object:
    by_type = defaultdict(list)
    for entity_type, entity in items:
        by_type[entity_type].append(spell(entity))
    return dict(by_type)


def _events(items: list[Any], spell: Spell) -> object:
    return [
        dict(
            zip(
                _EVENT_KEYS, (spell(subject), status, [*map(spell, words)], [*map(spell, sites)]), strict=True
            )
        )
        for subject, status, words, sites in items
    ]


def _names(items: list[Any], spell: Spell) -> object:
    return [spell(name) for name in items]


_SHAPES: dict[Kind, Callable[[list[Any], Spell], object]] = {
    Kind.LABEL: _names,
    Kind.DEPARTMENTS: _names,
    Kind.TERMS: _names,
    Kind.ENTITIES: _entities,
    Kind.TRIPLES: lambda items, spell: [
        dict(zip(_TRIPLE_KEYS, map(spell, item), strict=True)) for item in items
    ],
    Kind.EVENTS: _events,
    Kind.FIELDS: lambda items, spell: {spell(name): spell(value) for name, value in items},
}
