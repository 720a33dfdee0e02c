"""Finds a form's fields in tables and labelled lines, where any words might be a field's name."""

import re
from dataclasses import dataclass

from medbench.extraction.folding import fold, unquote
from medbench.extraction.markup import Line, split_label, split_outside_brackets, table_cells
from medbench.extraction.patterns import on_demand
from medbench.extraction.remarks import is_bracketed_remark, is_remark_label

_LONGEST_NAME = 40
_BRACKETED = on_demand(r"([^(（]++)[(（](.*)[)）]")
_NOT_A_NAME = on_demand(
    r"[，。！？你您]|如下|以下|以上|抱歉|对不起|无法|^(?:好的|根据|请|我)|https?$"
    r"|^\W*+(?:注意|step ?\d+|步骤 ?\d+|第.步)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    value: str
    start: int
    end: int


def fields_in_table(lines: list[Line], asked: frozenset[str]) -> list[Field]:
    """A table with a field on each row, or with the fields as its header over one row."""
    rows = [
        (cells, line) for line in lines if line.text.startswith("|") and (cells := table_cells(line.text))
    ]
    if len(rows) < 2:
        return []
    (header, first), (values, last) = rows[0], rows[-1]
    is_across = fold(header[1]) in asked or (len(header) > 3 and len(rows) == 2)
    if is_across:
        return [
            Field(name, value, first.start, last.end) for name, value in zip(header, values, strict=False)
        ]
    numbered = len(header) > 2 and values[0].isdigit()
    return [
        Field(cells[numbered], cells[numbered + 1].replace("\n", "；"), line.start, line.end)
        for cells, line in rows
        if len(cells) > numbered + 1 and cells[numbered] and (cells != header or fold(cells[0]) in asked)
    ]


def fields_in_lines(lines: list[Line], asked: frozenset[str]) -> list[Field]:
    """Lines `name：value`, and names with their value on the lines below."""
    fields: list[Field] = []
    index = 0
    while index < len(lines):
        line = lines[index]
        pairs = _pairs(line, asked)
        index += 1
        if len(pairs) == 1 and not pairs[0][1]:
            name = pairs[0][0]
            end = _end_of_value(lines, index, asked, is_asked=fold(name) in asked)
            if end == index and fold(name) not in asked and _is_title(lines, index):
                continue
            value = "；".join(below.text.rstrip("；;。") for below in lines[index:end])
            fields.append(Field(name, value, line.start, lines[end - 1].end))
            index = end
        else:
            fields += [Field(name, value, line.start, line.end) for name, value in pairs]
    # One colon in prose is no form, where the prompt says which fields it wants.
    is_prose = asked and len(fields) == 1 and fold(fields[0].name) not in asked
    return [] if is_prose else fields


def _pair(text: str, asked: frozenset[str]) -> tuple[str, str] | None:
    pair = split_label(text)
    if not pair or not pair[0]:
        return None
    name, value = pair
    if fold(name) not in asked and not _could_be_name(name):
        return None
    return name, value.rstrip(",，;；")


def _could_be_name(label: str) -> bool:
    is_prose = len(label) > _LONGEST_NAME or _NOT_A_NAME.search(label) or is_remark_label(label)
    return any(map(str.isalpha, label)) and not is_prose


def _pairs(line: Line, asked: frozenset[str]) -> list[tuple[str, str]]:
    """The fields on one line. A value may hold labels of its own, so only a field's name starts another."""
    whole = _pair(line.text, asked)
    if not whole:
        return (
            [(line.text, "")] if line.heading and fold(line.text) in asked else _bracketed(line.text, asked)
        )
    pieces = split_outside_brackets(line.text.rstrip("；;，,。"), "；;，,")
    labelled = [_pair(piece.strip(), asked) for piece in pieces]
    is_all_fields = all(pair and not split_label(pair[1]) for pair in labelled)
    starts, position = [], 0
    for piece, pair in zip(pieces, labelled, strict=True):
        if position == 0 or (pair and (fold(pair[0]) in asked or (is_all_fields and not asked))):
            starts.append(position)
        position += len(piece) + 1
    ends = [*starts[1:], len(line.text)]
    found = (_pair(line.text[start:end].strip(), asked) for start, end in zip(starts, ends, strict=True))
    return [pair for pair in found if pair]


def _bracketed(line: str, asked: frozenset[str]) -> list[tuple[str, str]]:
    """Fields written as in a pathology report, `name（value）`, if the line holds nothing else."""
    pieces = split_outside_brackets(line.strip("[]{}。，,；;"), "，,；;、")
    matches = [_BRACKETED.fullmatch(unquote(piece)) for piece in pieces]
    pairs = [(match[1], match[2]) for match in matches if match and fold(match[0]) not in asked]
    return pairs if len(pairs) == len(pieces) and any(fold(name) in asked for name, _ in pairs) else []


def _end_of_value(lines: list[Line], first: int, asked: frozenset[str], is_asked: bool) -> int:
    """The index after the lines, from `first` on, that hold the value of the name above them."""
    for index in range(first, len(lines)):
        line = lines[index]
        if index == first and is_asked and lines[first - 1].heading and not _pairs(line, asked):
            continue
        pair = split_label(line.text)
        if is_bracketed_remark(line.text):
            return index
        is_nested = line.indent > lines[first - 1].indent or (line.listed and not lines[first - 1].listed)
        is_field = fold(pair[0] if pair else line.text) in asked or (pair and not (is_asked and is_nested))
        if is_field or (
            not is_nested and (line.heading or (line.after_gap and not lines[index - 1].heading))
        ):
            return index
    return len(lines)


def _is_title(lines: list[Line], below: int) -> bool:
    """Whether the name above this line heads a group of fields, and is not itself a blank one."""
    title = lines[below - 1]
    if title.heading or below == len(lines):
        return title.heading
    line = lines[below]
    return line.after_gap or line.indent > title.indent or (line.listed and not title.listed)
