"""Collects what a reply says about names, and takes its strongest kind of statement as the answer."""

import re
from collections.abc import Iterator

from medbench.extraction.markup import Line, plain_lines, split_label, table_cells
from medbench.readers.asides.copies import blank_out, without_copied_lines, without_whole_prompt
from medbench.readers.asides.error_messages import is_error_message
from medbench.readers.names.digressions import without_other_questions
from medbench.readers.names.json_values import literal_statements, read_value
from medbench.readers.names.lists import REJECTION, NameList, leading_names
from medbench.readers.names.prose import choice_in
from medbench.readers.names.ranking import REVISES, Statement, Strength, decisive
from medbench.readers.names.vocabulary import Vocabulary
from medbench.readers.reading import Items, Reading

_TAG = re.compile(r"</?(?:answer|output|result|br|s|p|b)/?>|<\|[a-z_]{1,20}\|>")
# One line with no markup, label, literal, tag or question in it, as the official forms are.
_BARE_LINE = re.compile(r"(?![①-⑳一二三四五六七八九十])[^\W\d_][^\r\n\\*_`:：<\[{?？]*+(?<!\s)")
_SENTENCE = re.compile(r"(?:[^。！？!?.]|\.(?!\s))++[。！？!?.]?")
_CONCLUDES = re.compile(r"因此|所以|综上|综合|总之|(?:^|[，,])故|\b(?:therefore|thus|so|hence)\b", re.I)
_SURVEYS = re.compile("涉及|包含|涵盖")
_ARROW = re.compile("[-=]>|→")
_LINKING_VERB = re.compile(r"(?:应该?)?[是为]| is ")


def read_names(answer: object, prompt: str, vocabulary: Vocabulary) -> Reading[Items] | None:
    if is_error_message(answer) and not (isinstance(answer, str) and vocabulary.lookup(answer)):
        return None
    if not isinstance(answer, str):
        return read_value(answer, vocabulary)
    text = without_whole_prompt(answer, prompt)
    if _BARE_LINE.fullmatch(text) and (names := leading_names(text, vocabulary)) and names.are_alone:
        return Reading(frozenset(names.items), text)
    text = without_other_questions(text, prompt, vocabulary)
    text = without_copied_lines(text, prompt, lambda line: _could_answer(line, vocabulary))
    text = blank_out(text, [tag.span() for tag in _TAG.finditer(text)])
    literals = list(literal_statements(text, vocabulary))
    lines = plain_lines(blank_out(text, [(literal.start, literal.end) for literal in literals]))
    statements = sorted([*literals, *_line_statements(lines, vocabulary)], key=lambda found: found.start)
    used = decisive(statements)
    if not used:
        return None
    items = frozenset(item for statement in used for item in statement.items)
    return Reading(items, answer[used[0].start : used[-1].end].strip())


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
        revises = REVISES.search(line.text[:20]) is not None
        label, names = _names_on(line, vocabulary)
        only_names = bool(names and names.are_alone and not label)
        goes_on = line.listed or lines[index - 1].text.rstrip(":：") == lead_in or (listing and only_names)
        if line.after_gap and not goes_on:
            lead_in, listing, revising = "", False, revising and not listing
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
    if vocabulary.recommends(label) and not _SURVEYS.search(label):
        return Strength.REVISED if revising else Strength.ANNOUNCED
    if names.remark or label or line.heading or line.listed or line.text.startswith("|"):
        return Strength.LISTED if names.items else Strength.ALONE
    return Strength.REVISED if revising else Strength.ALONE


def _additions(remark: str, strength: Strength, line: Line, vocabulary: Vocabulary) -> Iterator[Statement]:
    """What the rest of a line adds to its names, or puts in their place."""
    for sentence in _SENTENCE.findall(remark):
        choice, names = choice_in(sentence, vocabulary), leading_names(sentence, vocabulary)
        if remark.startswith("。") and names and names.recognised and not names.remark:
            yield Statement(strength, names.items, line.start, line.end, continues=True)
        elif choice.chosen and REVISES.search(sentence.lstrip("，, ")):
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
        if choice.chosen and (revising or REVISES.search(sentence)):
            strength = Strength.REVISED
        yield Statement(strength, choice.chosen, line.start, line.end, choice.denied, choice.additional)
