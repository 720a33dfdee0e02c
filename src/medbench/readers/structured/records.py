"""Records with known keys, whether a reply writes them as literals, as a table or as labelled text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec

from medbench.extraction.folding import fold
from medbench.extraction.literals import MAX_DEPTH, find_literals
from medbench.extraction.markup import Line, split_heading, split_outside_brackets, table_cells
from medbench.readers.asides.remarks import is_remark_label
from medbench.readers.reading import Item, Items, Reading
from medbench.readers.structured.values import bare_value

Record = dict[str, object]

_BRACKETS = {"(": ")", "（": "）", "[": "]", "{": "}"}


class Found(msgspec.Struct, frozen=True):
    """The items, maybe none, that one stretch of a reply gives."""

    items: Sequence[Item]
    start: int
    end: int


def gather(text: str, found: Iterable[Found]) -> Reading[Items] | None:
    finds = list(found)
    if not finds:
        return None
    evidence = text[min(find.start for find in finds) : max(find.end for find in finds)].strip()
    return Reading(frozenset(item for find in finds for item in find.items), evidence)


class Labels:
    """A kind's keys, each with the other names that prompts and models give it."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._keys = {fold(name): key for key, names in aliases.items() for name in (key, *names.split())}
        names = "|".join(map(re.escape, sorted(self._keys, key=len, reverse=True)))
        name = rf"({names})(?:类?实体|类)?(?: ?[(（][A-Za-z /]{{1,30}}[)）])?"
        self._whole = re.compile(rf"[【\[]?{name}[】\]]?:?")
        self._in_line = re.compile(
            rf"""(?<![^\s,，;；。、:：(（\[{{|])["'“【]?{name}(?:["'”】]? ?[:：]|】)""",
            re.IGNORECASE | re.ASCII,
        )
        self._key_of = lru_cache(maxsize=256)(self._find_key)

    def key(self, name: object) -> str | None:
        return self._key_of(name) if isinstance(name, str) else None

    def _find_key(self, name: str) -> str | None:
        match = self._whole.fullmatch(fold(name))
        return self._keys[match[1]] if match else None

    def known(self, pairs: Iterable[tuple[object, object]]) -> Record:
        return {key: value for name, value in pairs if (key := self.key(name))}

    def in_lines(self, lines: list[Line]) -> Iterator[list[tuple[str, str]]]:
        """The (key, value) pairs of each line. A remark on the answer has none, whatever it quotes."""
        has_answered = False
        for line in lines:
            is_remark = has_answered and is_remark_label(split_heading(line.text)[0])
            pairs = [] if is_remark else self._pairs(line.text)
            has_answered |= bool(pairs)
            yield pairs

    def _pairs(self, line: str) -> list[tuple[str, str]]:
        """Each key that the line has as a label, with the text up to the next or to a full stop."""
        pairs: list[tuple[str, str]] = []
        before, *pieces = self._in_line.split(line)
        closer = _BRACKETS.get(before)
        for index in range(0, len(pieces), 2):
            value = _without_closer(pieces[index + 1], before, closer)
            if "。" in value:
                value = split_outside_brackets(value, "。", limit=1)[0]
            pairs.append((self._keys[pieces[index].lower()], value))
        return pairs


def _without_closer(value: str, opener: str, closer: str | None) -> str:
    """Take off the bracket that closes a whole record."""
    if closer is None:
        return value.strip()
    value = value.rstrip(f" ,，;；。{opener}")
    return (value.removesuffix(closer) if value.count(closer) > value.count(opener) else value).strip()


def containers_in(value: object, depth: int = 0) -> Iterator[dict[object, object] | list[object]]:
    """Every dict and list in a value, outermost first."""
    if isinstance(value, dict | list) and depth <= MAX_DEPTH:
        yield value
        for member in value.values() if isinstance(value, dict) else value:
            yield from containers_in(member, depth + 1)


def value_records(value: object, labels: Labels) -> list[Record]:
    records = (labels.known(found.items()) for found in containers_in(value) if isinstance(found, dict))
    return [record for record in records if record]


def is_wrapped_none(value: object) -> bool:
    """Whether a value is an empty list under one name, such as {"events": []}."""
    return isinstance(value, dict) and list(value.values()) == [[]]


def literal_records(text: str, labels: Labels, size: int) -> Iterator[tuple[Record, int, int]]:
    """The records in a text's literals, less one that was cut off before it had `size` keys."""
    for literal in find_literals(text):
        records = value_records(literal.value, labels)
        if records and not literal.closed and len(records[-1]) < size:
            records.pop()
        for record in [{}] if literal.closed and is_wrapped_none(literal.value) else records:
            yield record, literal.start, literal.end


def column_records(text: str, labels: Labels) -> Iterator[tuple[Record, int, int]]:
    """Records written a key to a list: ['key', first, second], ['other key', first, second]."""
    columns: dict[str, list[object]] = {}
    start = end = 0
    for literal in find_literals(text):
        for found in containers_in(literal.value):
            if isinstance(found, list) and found and (key := labels.key(found[0])):
                start, end = start if columns else literal.start, literal.end
                columns[key] = found[1:]
    if len({len(column) for column in columns.values()}) == 1:
        for row in zip(*columns.values(), strict=True):
            yield dict(zip(columns, row, strict=True)), start, end


def table_records(lines: list[Line], labels: Labels) -> Iterator[tuple[Record, int, int]]:
    """The rows under a header that names at least two keys."""
    header: list[str] = []
    for line in lines:
        cells = table_cells(line.text)
        if not cells:
            header = []
        elif not header and len(labels.known(zip(cells, cells, strict=True))) > 1:
            header = cells
        elif header and cells != header:
            yield labels.known(zip(header, map(bare_value, cells), strict=False)), line.start, line.end


def labelled_records(lines: list[Line], labels: Labels) -> Iterator[tuple[Record, int, int]]:
    """Runs of `key：value`, on one line or on several. A key that comes again starts the next record."""
    record: Record = {}
    start = end = 0
    for line, pairs in zip(lines, labels.in_lines(lines), strict=True):
        for index, (key, value) in enumerate(pairs):
            if key in record or (index == 0 and not record.keys().isdisjoint(dict(pairs))):
                yield record, start, end
                record = {}
            start, end = start if record else line.start, line.end
            record[key] = bare_value(value)
    if record:
        yield record, start, end
