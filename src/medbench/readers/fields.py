"""Reads a filled form as (field, value). A field stated as unknown has the value ""."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from medbench.question import Question
from medbench.readers.folding import fold
from medbench.readers.literals import MAX_DEPTH, Literal, find_literals, strings_in
from medbench.readers.markup import is_unknown, plain_lines, split_outside_brackets
from medbench.readers.reading import Items, Reading
from medbench.readers.structured.field_lines import Field, fields_in_lines, fields_in_table
from medbench.readers.structured.passages import read_answer

_ASKED_IN_A_SENTENCE = re.compile(r"中的([^\n。]{1,1000}?)(?:类型)?的?值?(?:有哪些|分别是什么|是什么)")
_NAME_KEYS = frozenset(["字段", "字段名", "字段名称", "项目", "错误类型", "field", "key", "name"])
_VALUE_KEYS = frozenset(["值", "字段值", "内容", "结果", "修改建议", "value"])
_QUOTED_KEY = re.compile(r"""^[ \t]*+(?=['"][^'"\n]{1,60}+['"] ?[:：])""", re.MULTILINE)
_QUOTED_IN_BRACES = re.compile(r"""\{\s*+['"“‘]""")
_LIST_OF_DICTS = re.compile(r"\[\s*+\{")
_NUMBER_AND_UNIT = re.compile(r"(-?\d[\d./×x*~-]*+)(.+)")
# A sum of money may come after its working and before a remark in brackets.
_MONEY = re.compile(r"(?:[-+×*/%()\d.元天]++=)*+(-?\d[\d.]*+)元(?:\(.*\))?")


def read_fields(answer: object, question: Question) -> Reading[Items] | None:
    asked = frozenset(map(fold, asked_fields(question)))
    return read_answer(answer, question.prompt, partial(_from_value, asked), partial(_from_text, asked))


def asked_fields(question: Question) -> list[str]:
    """The fields that the prompt lists, names in a sentence or shows in its examples. Best effort."""
    prompt = question.prompt
    names = _listed_fields(prompt)
    if not names and (sentence := _ASKED_IN_A_SENTENCE.search(prompt[:2000])):
        names = [name.strip() for name in split_outside_brackets(sentence[1], "、，,")]
    if not names:
        names = [name for found in find_literals(prompt) for name in _shown_fields(found, prompt)]
    return [name for name in dict.fromkeys(names) if name]


def _shown_fields(found: Literal, prompt: str) -> list[str]:
    """The keys of a worked example, or the members of a set of names to choose from."""
    if not found.closed or not _QUOTED_IN_BRACES.match(prompt, found.start):
        return []
    if isinstance(found.value, dict):
        return list(found.value)
    names = strings_in(found.value)
    return names if len(names) > 1 else []


def _listed_fields(prompt: str) -> list[str]:
    """The bullets under the last line that announces fields."""
    names: list[str] = []
    is_open = False
    for line in plain_lines(prompt):
        if is_open and line.listed:
            names.append(line.text)
        elif is_open := "字段" in line.text and line.text.endswith((":", "：")):
            names = []
    return names


def _from_value(asked: frozenset[str], value: object) -> Items | None:
    return frozenset(_in_value(value, asked).items()) or None


def _from_text(asked: frozenset[str], text: str) -> Reading[Items] | None:
    lines = plain_lines(text)
    fields = list(_in_literals(text, asked)) or fields_in_table(lines, asked) or fields_in_lines(lines, asked)
    if not fields:
        return None
    # A field given twice has its last value, so hedging earns nothing.
    values = dict(_folded(field.name, field.value) for field in fields)
    start, end = min(field.start for field in fields), max(field.end for field in fields)
    return Reading(frozenset(values.items()), text[start:end].strip())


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
    if first in _NAME_KEYS and (len(rest) == 1 and rest[0] in _VALUE_KEYS if rest else is_in_list):
        name, *stated = value.values()
        return {"".join(strings_in(name)): stated}
    return value


def _folded(name: str, value: str) -> tuple[str, str]:
    """A field without what adds nothing: a closing full stop, or the unit that its name states."""
    name, value = fold(name).rstrip(":"), fold(fold(value).rstrip("。") or value)
    number = _NUMBER_AND_UNIT.fullmatch(value)
    if number and name.endswith(f"({number[2]})"):
        value = number[1]
    elif money := _MONEY.fullmatch(value):
        value = money[1]
    return name, "" if is_unknown(value) else value
