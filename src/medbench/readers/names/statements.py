"""Collects what a reply says about names, and takes its strongest kind of statement as the answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from medbench.readers.copies import blank_out, without_copied_lines, without_whole_prompt
from medbench.readers.literals import MAX_DEPTH, find_literals, strings_in
from medbench.readers.markup import Line, plain_lines, split_label, table_cells
from medbench.readers.names.digressions import without_other_questions
from medbench.readers.names.lists import REJECTION, NameList, leading_names, says_none
from medbench.readers.names.prose import choice_in
from medbench.readers.names.vocabulary import Vocabulary
from medbench.readers.reading import Items, Reading

_TAG = re.compile(r"</?(?:answer|output|result|br|s|p|b)/?>|<\|[a-z_]{1,20}\|>")
_SENTENCE = re.compile(r"(?:[^。！？!?.]|\.(?!\s))++[。！？!?.]?")
_CONCLUDES = re.compile(r"因此|所以|综上|综合|总之|(?:^|[，,])故|\b(?:therefore|thus|so|hence)\b", re.I)
_REVISES = re.compile(
    r"最终|更正|修正|改为|重新考虑|^(?:不对|等等)[，,。！]|\bfinal\b|\bcorrection\b|^wait\b", re.I
)
_LINKING_VERB = re.compile(r"(?:应该?)?[是为]| is ")


class Strength(IntEnum):
    CONDITIONAL = auto()
    """如果加重，建议去急诊科"""
    CHOSEN = auto()
    """建议去骨科"""
    LISTED = auto()
    """A name that heads a list item or a remark."""
    CONCLUDED = auto()
    """因此建议去骨科"""
    ALONE = auto()
    """Names on lines of their own."""
    ANNOUNCED = auto()
    """推荐科室：骨科"""
    REVISED = auto()
    """最终答案：骨科"""


@dataclass(frozen=True, slots=True)
class Statement:
    strength: Strength
    items: tuple[str, ...]
    start: int
    end: int
    denied: tuple[str, ...] = ()
    continues: bool = False
    """It adds to the statement before it."""


def read_names(answer: object, prompt: str, vocabulary: Vocabulary) -> Reading[Items] | None:
    if not isinstance(answer, str):
        return _read_value(answer, vocabulary)
    text = without_whole_prompt(answer, prompt)
    text = without_other_questions(text, prompt, vocabulary)
    text = without_copied_lines(text, prompt, lambda line: _could_answer(line, vocabulary))
    text = blank_out(text, [tag.span() for tag in _TAG.finditer(text)])
    literals = list(_literal_statements(text, vocabulary))
    lines = plain_lines(blank_out(text, [(literal.start, literal.end) for literal in literals]))
    statements = sorted([*literals, *_line_statements(lines, vocabulary)], key=lambda found: found.start)
    used = _decisive(statements)
    if not used:
        return None
    items = frozenset(item for statement in used for item in statement.items)
    return Reading(items, answer[used[0].start : used[-1].end].strip())


def _decisive(statements: list[Statement]) -> list[Statement]:
    """The strongest statements. Several add up, but a conclusion or a revision replaces those before."""
    last_denial = {item: place for place, statement in enumerate(statements) for item in statement.denied}
    used: list[Statement] = []
    for place, statement in enumerate(statements):
        if statement.strength <= Strength.CONCLUDED:
            standing = tuple(item for item in statement.items if last_denial.get(item, -1) < place)
            if not standing:
                continue
            statement = replace(statement, items=standing)
        strongest = used[0].strength if used else 0
        replaces = statement.strength in (Strength.CONCLUDED, Strength.REVISED) and not statement.continues
        if statement.strength > strongest or (statement.strength == strongest and replaces):
            used = [statement]
        elif statement.strength == strongest or (statement.continues and strongest <= Strength.CONCLUDED):
            used.append(statement)
    return used


def _read_value(value: object, vocabulary: Vocabulary) -> Reading[Items] | None:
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


def _literal_statements(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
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
            strength = Strength.REVISED if _REVISES.search(lead_in) else Strength.ANNOUNCED
            yield Statement(strength, items, literal.start, literal.end)


def _could_answer(line: str, vocabulary: Vocabulary) -> bool:
    label, value = split_label(line) or ("", line)
    if label and not vocabulary.announces(label):
        return False
    names = leading_names(value, vocabulary)
    return not value or (names is not None and not names.remark)


def _line_statements(lines: list[Line], vocabulary: Vocabulary) -> Iterator[Statement]:
    lead_in = ""
    """The label that the lines now being read stand under."""
    listing = revising = False
    for index, line in enumerate(lines):
        revises = _REVISES.search(line.text[:20]) is not None
        label, names = _names_on(line, vocabulary)
        if listing and line.after_gap and not line.listed:
            lead_in, listing, revising = "", False, False
        revising |= revises
        if names and _stands(names, label or lead_in, index, lines, listing, vocabulary):
            strength = _strength(names, label or lead_in, line, revising, vocabulary)
            yield Statement(strength, names.items, line.start, line.end, continues=listing and not revises)
            yield from _additions(names.remark, strength, line, vocabulary)
            lead_in, listing = label or lead_in, True
        elif line.text.endswith((":", "：")) or (line.heading and not names):
            if not (listing and line.indent):
                lead_in, listing = line.text.rstrip(":："), False
            yield from _prose_statements(line, revising, vocabulary)
        else:
            if not (line.listed or line.indent or table_cells(line.text)):
                lead_in, listing = "", False
            yield from _prose_statements(line, revising, vocabulary)
            revising &= revises


def _names_on(line: Line, vocabulary: Vocabulary) -> tuple[str, NameList | None]:
    """The names that a line gives, and the label on it that announces them."""
    if line.text.startswith("|") and (cells := table_cells(line.text)):
        lists = [names for cell in cells if (names := leading_names(cell, vocabulary)) and names.recognised]
        items = tuple(item for names in lists if not names.remark for item in names.items)
        remark = "，".join(cell for cell in cells if REJECTION.search(cell))
        label = cells[0] if vocabulary.announces(cells[0]) else ""
        return label, NameList(items, True, remark) if items else None
    whole = leading_names(line.text, vocabulary)
    if whole and whole.recognised:
        return "", whole
    label, value = split_label(line.text) or ("", "")
    if inner := split_label(value):
        label, value = inner if vocabulary.announces(inner[0]) else (label, value)
    if label and vocabulary.recommends(label):
        return label, leading_names(value, vocabulary)
    verb = _LINKING_VERB.search(line.text, 0, 60)
    if (
        not label
        and verb
        and re.search(f"(?:答案|结果|名称|answer|{vocabulary.noun})$", line.text[: verb.start()])
    ):
        label, names = line.text[: verb.start()], leading_names(line.text[verb.end() :], vocabulary)
        if names and not names.remark and vocabulary.announces(label) and "示例" not in label:
            return label, names
    return "", whole


def _stands(
    names: NameList, label: str, index: int, lines: list[Line], listing: bool, vocabulary: Vocabulary
) -> bool:
    """Whether names are given as an answer. Unknown ones need more than known ones do."""
    line, following = lines[index], lines[index + 1 : index + 2]
    remark = names.remark or (following[0].text if line.heading and following else "")
    if vocabulary.dismisses(label) or REJECTION.search(re.split("[，,。]", remark.lstrip("，,。：: "))[0]):
        return names.recognised and not names.remark and vocabulary.announces(label)
    if names.recognised:
        return not line.text.endswith(("？", "?"))
    if vocabulary.suffix and names.items and all(map(vocabulary.looks_like_name, names.items)):
        return True
    if vocabulary.announces(label) and not listing:
        return not line.text.endswith((":", "：")) and not (line.heading and following)
    if names.remark or (line.heading and following):
        return False
    if len(lines) == 1:
        return True
    if line.text.endswith("。") and not line.listed:
        return False
    beside_a_name = listing or (not label and bool(following) and not following[0].after_gap)
    opens_reply = index == 0 and not line.listed
    return (beside_a_name or opens_reply) and all(map(vocabulary.looks_like_name, names.items))


def _strength(names: NameList, label: str, line: Line, revising: bool, vocabulary: Vocabulary) -> Strength:
    if vocabulary.recommends(label):
        return Strength.REVISED if revising else Strength.ANNOUNCED
    if names.remark or label or line.heading or line.listed or line.text.startswith("|"):
        return Strength.LISTED if names.items else Strength.ALONE
    return Strength.REVISED if revising else Strength.ALONE


def _additions(remark: str, strength: Strength, line: Line, vocabulary: Vocabulary) -> Iterator[Statement]:
    """What the rest of a line adds to its names, or puts in their place."""
    for sentence in _SENTENCE.findall(remark):
        choice = choice_in(sentence, vocabulary)
        if choice.chosen and _REVISES.search(sentence.lstrip("，, ")):
            yield Statement(Strength.REVISED, choice.chosen, line.start, line.end)
        elif choice.chosen and choice.additional and not choice.conditional:
            yield Statement(strength, choice.chosen, line.start, line.end, continues=True)


def _prose_statements(line: Line, revising: bool, vocabulary: Vocabulary) -> Iterator[Statement]:
    for sentence in _SENTENCE.findall(line.text):
        choice = choice_in(sentence, vocabulary)
        if not (choice.chosen or choice.denied):
            continue
        if choice.conditional:
            yield Statement(Strength.CONDITIONAL, choice.chosen, line.start, line.end)
            continue
        strength = Strength.CONCLUDED if _CONCLUDES.search(sentence) else Strength.CHOSEN
        if choice.chosen and (revising or _REVISES.search(sentence)):
            strength = Strength.REVISED
        yield Statement(strength, choice.chosen, line.start, line.end, choice.denied, choice.additional)
