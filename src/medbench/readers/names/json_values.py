"""Reads names from a JSON value, or from a literal within a reply."""

import re
from collections.abc import Iterator

from medbench.extraction.literals import MAX_DEPTH, find_literals, strings_in
from medbench.readers.names.lists import leading_names, says_none
from medbench.readers.names.ranking import REVISES, Statement, Strength
from medbench.readers.names.vocabulary import Vocabulary
from medbench.readers.reading import Items, Reading


def read_value(value: object, vocabulary: Vocabulary) -> Reading[Items] | None:
    names = _names_of_value(value, vocabulary)
    if names is None:
        return None
    items = (vocabulary.item(name) for name in names if vocabulary.lookup(name) or not says_none(name))
    return Reading(frozenset(filter(None, items)), "、".join(names))


def _names_of_value(value: object, vocabulary: Vocabulary, depth: int = 0) -> list[str] | None:
    """The strings in a JSON value, without those under keys such as 理由."""
    if value is None or depth > MAX_DEPTH:
        return None
    if isinstance(value, dict):
        keys = [key for key in value if vocabulary.recommends(str(key)) or key in ("name", "名称")]
        keys = keys or [key for key in value if len(value) == 1 and not vocabulary.dismisses(str(key))]
        if value and not keys:
            return None
        value = [value[key] for key in keys]
    if not isinstance(value, list | tuple):
        return strings_in(value)
    members = [_names_of_value(member, vocabulary, depth + 1) for member in value if member is not None]
    if members and all(names is None for names in members):
        return None
    return [name for names in members for name in names or ()]


def literal_statements(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    for literal in find_literals(text):
        before = text[max(0, literal.start - 40) : literal.start].rstrip(" \t")
        lead_in = re.sub(r"```\w*", "", before).rstrip().rpartition("\n")[2]
        # Brackets within a line belong to a name, as in 子宫颈上皮内瘤变[CIN].
        begins = not before or before.endswith(("\n", ":", "：", "`", "json"))
        if not begins or (lead_in.endswith((":", "：")) and vocabulary.dismisses(lead_in[:-1])):
            continue
        names = _names_of_value(literal.value, vocabulary)
        ends_line = text[literal.end : literal.end + 3].strip(" 。.")[:1] in ("", "\r", "\n", "`")
        if names is None or not (names or literal.closed) or not ends_line:
            continue
        if not isinstance(literal.value, dict) and not re.search(
            "[\"'“{]|^.\\s*.$", text[literal.start : literal.end]
        ):
            continue
        lists = [leading_names(name, vocabulary) for name in names]
        if not lists or any(lists):
            items = tuple(item for found in lists if found for item in found.items)
            strength = Strength.REVISED if REVISES.search(lead_in) else Strength.ANNOUNCED
            yield Statement(strength, items, literal.start, literal.end)
