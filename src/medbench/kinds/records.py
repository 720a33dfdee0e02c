"""What entities, triples, events and fields share: finding the answer, and records with known keys in it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import msgspec

from medbench.extraction.folding import fold
from medbench.extraction.literals import MAX_DEPTH, as_text, find_literals
from medbench.extraction.markup import (
    Line,
    is_none,
    plain_lines,
    split_heading,
    split_outside_brackets,
    table_cells,
)
from medbench.extraction.remarks import is_remark_label
from medbench.kinds.base import Item, Items, Reading, SetKind
from medbench.kinds.values import bare_value
from medbench.question import Question

_CUE = re.compile(
    r"(?:(?:实体|关系|事件)?(?:识别|抽取|提取)的?(?:结果)?|输出(?:事件|结果)?|结构化结果|答案?)(?:如下|为|是)?"
)
_ASIDE = re.compile(r".{0,4}(?:解释|说明|分析|解析|思路|步骤)(?:过程|如下)?|注意?")
_ADVICE = "注意事项"
_COLON = re.compile("[:：]")
_NOTHING_FOUND = re.compile(
    r"(?:未|没有|无|不存在|不包?含|不涉及)[^，,。；]{0,20}(?:实体|关系|三元组|事件|临床发现|问题|错误)"
)
_REFUSAL = re.compile("无法|不能|抱歉|对不起|请|如果|若")
_LONGEST_NONE = 120

Record = dict[str, object]

_BRACKETS = {"(": ")", "（": "）", "[": "]", "{": "}"}


class Records(SetKind):
    """An answer that is a set of records, in a literal, a table or labelled lines."""

    def in_value(self, value: object, question: Question) -> Items | None:
        raise NotImplementedError

    def in_text(self, text: str, question: Question) -> Reading[Items] | None:
        raise NotImplementedError

    def parse(self, text: str, question: Question) -> Reading[Items] | None:
        for part in _by_strength(text, question.prompt):
            if reading := self.in_text(part, question) or _nothing_found(part):
                return reading
        return None

    def parse_value(self, value: object, question: Question) -> Reading[Items] | None:
        items = frozenset() if value in ([], {}) else self.in_value(value, question)
        return None if items is None else Reading(items, as_text(value), "value")


def _by_strength(text: str, prompt: str) -> Iterator[str]:
    """The parts headed as the answer, the opening, and then explanations."""
    cued, opening, asides = range(3)
    headings = [(opening, 0, 0)]
    for line in plain_lines(text):
        label, rest = split_heading(line.text)
        if not _may_head_a_part(label):
            continue
        if _CUE.fullmatch(label):
            headings.append((cued, line.start, _after_heading(text, line)))
        elif _heads_an_aside(label, rest, prompt):
            headings.append((asides, line.start, line.end))
    headings.append((asides, len(text), len(text)))
    parts = sorted((rank, start, end) for (rank, _, start), (_, end, _) in pairwise(headings))
    return (text[start:end] for _, start, end in parts if text[start:end].strip())


@lru_cache(maxsize=256)
def _may_head_a_part(label: str) -> bool:
    """Most labels are the form's own, on row after row."""
    is_remark = is_remark_label(label) or label == _ADVICE
    return is_remark or any(heading.fullmatch(label) for heading in (_CUE, _ASIDE))


def _heads_an_aside(label: str, rest: str, prompt: str) -> bool:
    if rest:
        return is_remark_label(label) and rest.endswith((":", "："))
    # A 备注 that the prompt speaks of may be a field left blank.
    is_remark = is_remark_label(label) or label == _ADVICE
    return bool(_ASIDE.fullmatch(label)) or (is_remark and label not in prompt)


def _after_heading(text: str, line: Line) -> int:
    colon = _COLON.search(text, line.start, line.end)
    if not colon:
        return line.end
    closes_bold = text.count("**", line.start, colon.end()) % 2 and text.startswith("**", colon.end())
    return colon.end() + (2 if closes_bold else 0)


def _nothing_found(passage: str) -> Reading[Items] | None:
    """A word for "none" or an empty literal, alone or announced, or a short "nothing was found"."""
    lines = plain_lines(passage)
    for index, line in enumerate(lines):
        is_announced = index == 0 or lines[index - 1].text.endswith((":", "：")) or line.after_gap
        word = split_heading(line.text)[1] or line.text
        if word.replace(" ", "") in ("[]", "{}", "[{}]") or (is_announced and _is_none_word(line.text)):
            return Reading(frozenset(), passage[line.start : line.end].strip(), "none")
    if len(passage) <= _LONGEST_NONE and _NOTHING_FOUND.search(passage) and not _REFUSAL.search(passage):
        return Reading(frozenset(), passage.strip(), "none")
    return None


def _is_none_word(text: str) -> bool:
    return any(character.isalpha() for character in text) and is_none(text)


class Found(msgspec.Struct, frozen=True):
    """The items, maybe none, that one stretch of a reply gives."""

    items: Sequence[Item]
    start: int
    end: int


def gather(rule: str, text: str, found: Iterable[Found]) -> Reading[Items] | None:
    finds = list(found)
    if not finds:
        return None
    evidence = text[min(find.start for find in finds) : max(find.end for find in finds)].strip()
    return Reading(frozenset(item for find in finds for item in find.items), evidence, rule)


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
        self._anywhere = re.compile("|".join(name for name in names.split("|") if not name.isascii()))
        self._key_of = lru_cache(maxsize=256)(self._find_key)

    def key(self, name: object) -> str | None:
        return self._key_of(name) if isinstance(name, str) else None

    def _find_key(self, name: str) -> str | None:
        match = self._whole.fullmatch(fold(name))
        return self._keys[match[1]] if match else None

    def keys_in(self, text: str) -> set[str]:
        """Those that a text speaks of, anywhere."""
        return {self._keys[name] for name in self._anywhere.findall(text)}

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
