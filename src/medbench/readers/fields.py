"""Reads a filled form as (field, value). A field stated as unknown has the value ""."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from medbench.extraction.folding import fold
from medbench.extraction.literals import MAX_DEPTH, Literal, find_literals, strings_in
from medbench.extraction.markup import Line, is_unknown, plain_lines
from medbench.extraction.patterns import on_demand
from medbench.question import Question
from medbench.readers.asides.remarks import is_remark_label, without_bracketed_remarks
from medbench.readers.reading import Items, Reading
from medbench.readers.structured.asked import (
    NAME_KEYS,
    VALUE_KEYS,
    asked_fields,
    is_placeholder,
    named_fields,
)
from medbench.readers.structured.field_lines import Field, fields_in_lines, fields_in_table
from medbench.readers.structured.passages import read_answer

__all__ = ["asked_fields", "read_fields"]

_QUOTED_KEY = on_demand(r"""^[ \t]*+(?=['"][^'"\n]{1,60}+['"] ?[:：])""", re.MULTILINE)
_LIST_OF_DICTS = on_demand(r"\[\s*+\{")
_NUMBER_AND_UNIT = on_demand(r"(-?\d[\d./×x*~-]*+)(.+)")
# A sum of money may come after its working and before a remark in brackets.
_MONEY = on_demand(r"(?:[-+×*/%()\d.元天]++=)*+(-?\d[\d.]*+)元(?:\(.*\))?")


def read_fields(answer: object, question: Question) -> Reading[Items] | None:
    asked = frozenset(map(fold, asked_fields(question)))
    reading = read_answer(
        answer, question.prompt, partial(_from_value, asked), partial(_from_text, asked, question.prompt)
    )
    if reading is None:
        return None
    values = dict(
        _folded(_as_asked(str(item[0]), asked), str(item[1])) for item in sorted(reading.value, key=str)
    )
    # A 备注 that the report itself holds is a field; any other is the model's own.
    own = {name for name in values if is_remark_label(name) and name not in question.prompt.casefold()}
    fields = [(name, value) for name, value in values.items() if name not in own]
    return Reading(frozenset(fields or values.items()), reading.evidence)


def _as_asked(name: str, asked: frozenset[str]) -> str:
    """体温 stands for 体温(℃), where the prompt asks for no other 体温."""
    with_units = [field for field in asked if field.startswith(f"{name}(") and field.endswith(")")]
    return with_units[0] if len(with_units) == 1 and name not in asked else name


def _from_value(asked: frozenset[str], value: object) -> Items | None:
    return frozenset(_in_value(value, asked).items()) or None


def _from_text(asked: frozenset[str], prompt: str, text: str) -> Reading[Items] | None:
    lines = plain_lines(text)
    fields = (
        list(_in_literals(text, asked))
        or fields_in_table(lines, asked)
        or _before_afterword(fields_in_lines(lines, asked), lines, prompt)
    )
    fields = [field for field in fields if not is_placeholder(field.name, field.value)]
    if not fields:
        return None
    # A field given twice has its last value, so hedging earns nothing.
    values = dict(_folded(field.name, field.value) for field in fields)
    start, end = min(field.start for field in fields), max(field.end for field in fields)
    return Reading(frozenset(values.items()), text[start:end].strip())


def _before_afterword(fields: list[Field], lines: list[Line], prompt: str) -> list[Field]:
    """Where the prompt names every field, closing paragraphs with other labels (建议：…) are comment."""
    if not named_fields(prompt):
        return fields
    wording = fold(prompt)
    ends = [field.end for field in fields if fold(field.name) in wording]
    afterword = next((line for line in lines if ends and line.after_gap and line.start > ends[-1]), None)
    return [field for field in fields if not afterword or field.start < afterword.start]


def _in_literals(text: str, asked: frozenset[str]) -> Iterator[Field]:
    forms = [found for found in find_literals(text) if _is_form(found, text, asked)]
    first_key = _QUOTED_KEY.search(text)
    if first_key and not (forms and forms[0].start < first_key.end()):
        # The opening brace was left out.
        start = first_key.end()
        form = find_literals("{" + text[start:])[0]
        forms = [Literal(form.value, start, start + form.end - 1, closed=True)]
    # One that was cut off may be a loop's last turn, and must not replace a whole one.
    for form in sorted(forms, key=lambda form: form.closed):
        for name, value in _in_value(form.value, asked).items():
            yield Field(name, value, form.start, form.end)


def _is_form(found: Literal, text: str, asked: frozenset[str]) -> bool:
    """Whether a literal is the whole form, not brackets in prose or the value on one field's line."""
    if not isinstance(found.value, dict) and not _LIST_OF_DICTS.match(text, found.start):
        return False
    before = text[max(0, found.start - 60) : found.start].rpartition("\n")[2]
    return fold(before).strip("-*:") not in asked


def _in_value(value: object, asked: frozenset[str]) -> dict[str, str]:
    """Fields inside groups count by their own names, and by `group-name` where those repeat."""
    leaves = list(_leaves(value, asked, ()))
    places = Counter(path[-1] for path in {path for path, _ in leaves})
    values: dict[str, list[str]] = {}
    for path, texts in leaves:
        values.setdefault(path[-1] if places[path[-1]] == 1 else "-".join(path), []).extend(texts)
    return dict(_folded(name, "；".join(texts)) for name, texts in values.items() if fold(name))


def _leaves(
    value: object, asked: frozenset[str], path: tuple[str, ...], depth: int = 0
) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    is_group = bool(value) and depth < MAX_DEPTH and not (path and fold(path[-1]) in asked)
    if is_group and isinstance(value, dict):
        for name, member in _as_one_field(value, is_in_list=depth > len(path)).items():
            yield from _leaves(member, asked, (*path, str(name)), depth + 1)
    elif is_group and isinstance(value, list) and all(isinstance(member, dict) for member in value):
        for member in value:
            yield from _leaves(member, asked, path, depth + 1)
    elif path:
        yield path, strings_in(value)


def _as_one_field(value: dict[object, object], is_in_list: bool) -> dict[object, object]:
    """{"字段": name, "值": value} as {name: value}. In a list it may be cut off before its value."""
    first, *rest = (fold(str(key)) for key in value)
    if first in NAME_KEYS and (len(rest) == 1 and rest[0] in VALUE_KEYS if rest else is_in_list):
        name, *stated = value.values()
        return {"".join(strings_in(name)): stated}
    return value


def _folded(name: str, value: str) -> tuple[str, str]:
    """A field without what adds nothing: a closing full stop, or the unit that its name states."""
    value = without_bracketed_remarks(value) or value
    name, value = fold(name).rstrip(":"), fold(fold(value).rstrip("。") or value)
    number = _NUMBER_AND_UNIT.fullmatch(value)
    if number and name.endswith(f"({number[2]})"):
        value = number[1]
    elif money := _MONEY.fullmatch(value):
        value = money[1]
    return name, "" if is_unknown(value) else value
