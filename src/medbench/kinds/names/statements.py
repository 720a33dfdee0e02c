"""Collects what a reply says about names, and takes its strongest kind of statement as the answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from medbench.extraction.literals import MAX_DEPTH, find_literals, strings_in
from medbench.extraction.markup import Line, blank_out, plain_lines, split_label, table_cells
from medbench.kinds.base import Items, Reading
from medbench.kinds.names.prose import choice_in
from medbench.kinds.names.vocabulary import (
    REJECTION,
    NameList,
    Vocabulary,
    denies_another,
    leading_names,
    says_none,
)

_TAG = re.compile(r"</?(?:answer|output|result|br|s|p|b)/?>")
# One line with no markup, label, literal, tag or question in it, as the official forms are.
_BARE_LINE = re.compile(r"(?![①-⑳一二三四五六七八九十])[^\W\d_][^\r\n\\*_`:：<\[{?？]*+(?<!\s)")
_SENTENCE = re.compile(r"(?>(?:[^。！？!?.]|\.(?!\s))+)[。！？!?.]?")
_CONCLUDES = re.compile(r"因此|所以|综上|综合|总之|(?:^|[，,])故|\b(?:therefore|thus|so|hence)\b", re.I)
_APPROVES = re.compile(
    r"^\W*+(?:完全|最为?)?(?:符合|匹配|对应|正确|是的?\W*$)|[✓✔✅]|最(?:合适|符合|匹配|贴切)"
)
_SURVEYS = re.compile("涉及|包含|涵盖")
_EXPLAINS = re.compile(
    "理由|原因|解[释析]|分析|说明|依据|过程|思路|关键|注意|提[示醒]|[总小]结|备注|reason|explan|note", re.I
)
_ARROW = re.compile("[-=]>|→")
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


@dataclass(frozen=True, slots=True)
class Statement:
    strength: Strength
    items: tuple[str, ...]
    start: int
    end: int
    denied: tuple[str, ...] = ()
    continues: bool = False
    """It adds to the statement before it."""


def _decisive(statements: list[Statement]) -> list[Statement]:
    """The strongest statements. Several add up, but a conclusion replaces those before."""
    last_denial = {item: place for place, statement in enumerate(statements) for item in statement.denied}
    used: list[Statement] = []
    for place, statement in enumerate(statements):
        if statement.strength <= Strength.CONCLUDED:
            standing = tuple(item for item in statement.items if last_denial.get(item, -1) < place)
            if not standing:
                continue
            statement = replace(statement, items=standing)
        strongest = used[0].strength if used else 0
        replaces = statement.strength is Strength.CONCLUDED and not statement.continues
        if statement.strength > strongest or (statement.strength == strongest and replaces):
            used = [statement]
        elif statement.strength == strongest or (statement.continues and strongest <= Strength.CONCLUDED):
            used.append(statement)
    return used


def names_in(text: str, vocabulary: Vocabulary) -> Reading[Items] | None:
    if _BARE_LINE.fullmatch(text) and (names := leading_names(text, vocabulary)) and names.are_alone:
        return Reading(frozenset(names.items), text, "alone")
    untagged = blank_out(text, [tag.span() for tag in _TAG.finditer(text)])
    literals = list(_literal_statements(untagged, vocabulary))
    lines = plain_lines(blank_out(untagged, [(literal.start, literal.end) for literal in literals]))
    used = _decisive(sorted([*literals, *_line_statements(lines, vocabulary)], key=lambda found: found.start))
    if not used:
        return None
    items, strength = frozenset(item for statement in used for item in statement.items), used[0].strength
    is_plain = strength is Strength.ANNOUNCED or any(map(vocabulary.lookup, items))
    is_stated = is_plain and strength not in (Strength.CONDITIONAL, Strength.LISTED)
    return Reading(items, text[used[0].start : used[-1].end].strip(), strength.name.lower(), is_stated)


def _line_statements(lines: list[Line], vocabulary: Vocabulary) -> Iterator[Statement]:
    lead_in = ""
    """The label that the lines now being read stand under."""
    listing, topics = False, _topics(lines, vocabulary)
    for index, line in enumerate(lines):
        label, names = _names_on(line, vocabulary)
        only_names = bool(names and names.are_alone and not label)
        goes_on = line.listed or lines[index - 1].text.rstrip(":：") == lead_in or (listing and only_names)
        if line.after_gap and not goes_on:
            lead_in, listing = "", False
        if (
            names
            and index in topics
            and not (vocabulary.announces(label or lead_in) or _APPROVES.search(names.remark))
        ):
            yield from _prose_statements(line, vocabulary)
        elif names and _stands(names, label or lead_in, index, lines, listing, vocabulary):
            strength = _strength(names, label or lead_in, line, vocabulary)
            yield Statement(strength, names.items, line.start, line.end, continues=listing)
            yield from _additions(names.remark, strength, line, vocabulary)
            lead_in, listing = label or lead_in, True
        elif line.text.endswith((":", "：")) or (line.heading and not names):
            if not (listing and line.indent):
                lead_in, listing = line.text.rstrip(":："), False
            yield from _prose_statements(line, vocabulary)
        else:
            if not (line.listed or line.indent or table_cells(line.text)):
                lead_in, listing = "", False
            yield from _prose_statements(line, vocabulary)


def _topics(lines: list[Line], vocabulary: Vocabulary) -> set[int]:
    """The lines that head an essay's points. One of them may happen to be a name, and chooses nothing."""
    heads = {
        at: leading_names(line.text, vocabulary)
        for at, line in enumerate(lines)
        if (line.listed and not line.indent) or (line.heading and at + 1 < len(lines))
    }
    named = [names for names in heads.values() if names and names.recognised]
    are_weighed = vocabulary.takes_one and len(named) > 1 and all(names.remark for names in named)
    is_essay = len(heads) > 1 and (
        are_weighed or (len(lines) > len(named) * 2 and 2 * len(named) <= len(heads))
    )
    # Headings such as 理由 explain the name above them. Others are further points.
    has_other_points = any(
        names and not vocabulary.is_name(lines[at].text) and not _EXPLAINS.search(lines[at].text)
        for at, names in heads.items()
        if lines[at].heading and names not in named
    )
    if not is_essay or (vocabulary.suffix and not has_other_points):
        return set()
    return {at for at in heads if lines[at].listed or at or (has_other_points and 1 not in heads)}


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
    # A phrase mapped to known names: 胃出血 → 消化道出血
    mapped = leading_names(value or _ARROW.split(line.text)[-1], vocabulary)
    if mapped and mapped.recognised and not mapped.remark:
        return label or "→", mapped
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
    clause = re.split("[，,。]", remark.lstrip("，,。：: "))[0]
    if vocabulary.dismisses(label) or (REJECTION.search(clause) and not denies_another(clause, vocabulary)):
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


def _strength(names: NameList, label: str, line: Line, vocabulary: Vocabulary) -> Strength:
    if vocabulary.recommends(label) and not _SURVEYS.search(label):
        return Strength.ANNOUNCED
    if names.remark or label or line.heading or line.listed or line.text.startswith("|"):
        return Strength.LISTED if names.items else Strength.ALONE
    return Strength.ALONE


def _additions(remark: str, strength: Strength, line: Line, vocabulary: Vocabulary) -> Iterator[Statement]:
    """What the rest of a line adds to its names."""
    for sentence in _SENTENCE.findall(remark):
        choice, names = choice_in(sentence, vocabulary), leading_names(sentence, vocabulary)
        if remark.startswith("。") and names and names.recognised and not names.remark:
            yield Statement(strength, names.items, line.start, line.end, continues=True)
        elif choice.chosen and choice.additional and not choice.conditional:
            yield Statement(strength, choice.chosen, line.start, line.end, continues=True)


def _prose_statements(line: Line, vocabulary: Vocabulary) -> Iterator[Statement]:
    for sentence in _SENTENCE.findall(line.text):
        choice = choice_in(sentence, vocabulary)
        if not (choice.chosen or choice.denied):
            continue
        if choice.conditional:
            yield Statement(Strength.CONDITIONAL, choice.chosen, line.start, line.end)
            continue
        strength = Strength.CONCLUDED if _CONCLUDES.search(sentence) else Strength.CHOSEN
        yield Statement(strength, choice.chosen, line.start, line.end, choice.denied, choice.additional)


def names_in_value(value: object, vocabulary: Vocabulary) -> Reading[Items] | None:
    names = _names_of_value(value, vocabulary)
    if names is None:
        return None
    items = (vocabulary.item(name) for name in names if vocabulary.lookup(name) or not says_none(name))
    return Reading(frozenset(filter(None, items)), "、".join(names), "value")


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
            yield Statement(Strength.ANNOUNCED, items, literal.start, literal.end)
