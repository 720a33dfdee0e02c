"""Several things typed in one cell."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Sequence

from medbench.building.tables.cells import sure_text
from medbench.extraction.markup import split_outside_brackets

_TYPED_BREAK = re.compile(r"(?:\\r)?\\n|<br ?/?>|\r")
# Not the start of 1.5 mg or of -20℃.
_BULLET = re.compile(r"^(?:[-*]\s+|-(?=[^\d.])|[•·●①-⑳]|\d{1,2}(?:[.．](?!\d)|[、)）])|[(（]\d{1,2}[)）])\s*")
_BEFORE_A_CIRCLED_NUMBER = re.compile("(?=[①-⑳])")


def with_line_breaks(text: str) -> str:
    return _TYPED_BREAK.sub("\n", text)


def as_value(cell: object) -> object:
    """The list or object that a text spells in JSON or Python; else the cell as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell, parse_float=str)
        unreadable = contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with unreadable, warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell.strip())
            json.dumps(value := sorted(value) if isinstance(value, set) else value)
            return value
    return cell


def split_list(text: str, separators: Sequence[str]) -> list[str]:
    """At the first group of separators that the text has: a later one may be part of an item."""
    for group in separators:
        pieces = text.split("\n") if group == "\n" else split_outside_brackets(text, group)
        if len(pieces := [piece.strip() for piece in pieces if piece.strip()]) > 1:
            return pieces
    return [text] if text else []


def candidates_in(cell: object) -> tuple[str, ...]:
    return tuple(_items(cell, ("\n", "|", ";；", "、", ",，")))


def points_in(cell: object) -> tuple[str, ...]:
    if isinstance(cell, str) and cell.lstrip().startswith("①") and "\n" not in cell.strip():
        cell = _BEFORE_A_CIRCLED_NUMBER.sub("\n", cell)
    points = (_BULLET.sub("", item).rstrip(";；") for item in _items(cell, ("\n", "|", ";；")))
    return tuple(filter(None, points))


def _items(cell: object, separators: Sequence[str]) -> list[str]:
    value = as_value(cell)
    if isinstance(value, list):
        return [text for item in value if (text := sure_text(item))]
    return split_list(with_line_breaks(sure_text(cell)), separators)
