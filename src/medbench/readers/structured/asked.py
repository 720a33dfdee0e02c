"""Finds the fields that a prompt asks for."""

import re
from functools import lru_cache

from medbench.extraction.folding import fold
from medbench.extraction.literals import Literal, find_literals, strings_in
from medbench.extraction.markup import plain_lines, split_outside_brackets
from medbench.extraction.patterns import on_demand
from medbench.question import Question

_ASKED_IN_A_SENTENCE = on_demand(r"中的([^\n。]{1,1000}?)(?:类型)?的?值?(?:有哪些|分别是什么|是什么)")
_ASKED_ON_A_LINE = on_demand(r"^.{0,8}字段[:：]([^\n。:：]{1,1000}+)。?$", re.MULTILINE)
NAME_KEYS = frozenset(["字段", "字段名", "字段名称", "项目", "错误类型", "field", "key", "name"])
VALUE_KEYS = frozenset(["值", "字段值", "内容", "结果", "修改建议", "value"])
_QUOTED_IN_BRACES = on_demand(r"""\{\s*+['"“‘]""")


def asked_fields(question: Question) -> list[str]:
    """The fields that the prompt names, or else shows in its examples. Best effort."""
    prompt = question.prompt
    names = named_fields(prompt) or (
        name for found in find_literals(prompt) for name in _shown_fields(found, prompt)
    )
    return [name for name in dict.fromkeys(names) if name]


@lru_cache(maxsize=16)
def named_fields(prompt: str) -> tuple[str, ...]:
    """The fields that the prompt names in a list, in a sentence or on a line."""
    names = _listed_fields(prompt)
    if not names and (found := _ASKED_IN_A_SENTENCE.search(prompt[:2000]) or _ASKED_ON_A_LINE.search(prompt)):
        names = [name.strip() for name in split_outside_brackets(found[1], "、，,")]
    return tuple(names)


def _shown_fields(found: Literal, prompt: str) -> list[str]:
    """The keys of a worked example, or the members of a set of names to choose from."""
    if not found.closed or not _QUOTED_IN_BRACES.match(prompt, found.start):
        return []
    if isinstance(found.value, dict):
        return [name for name, value in found.value.items() if not is_placeholder(name, str(value))]
    names = strings_in(found.value)
    return names if len(names) > 1 else []


def is_placeholder(name: str, value: str) -> bool:
    """{'字段': '值'} shows the shape of an answer, and is none."""
    return fold(name) in NAME_KEYS and fold(value) in VALUE_KEYS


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
