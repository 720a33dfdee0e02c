"""Reads a report that fills a form: its text under each of the form's headings."""

from collections.abc import Iterator
from dataclasses import dataclass

from medbench.extraction.literals import MAX_DEPTH, find_literals, strings_in
from medbench.extraction.markup import is_none, split_label
from medbench.extraction.patterns import on_demand
from medbench.question import Question
from medbench.readers.asides.copies import blank_out, without_copied_lines, without_whole_prompt
from medbench.readers.reading import Reading, Sections
from medbench.readers.report.outline import heading_of, outline
from medbench.readers.report.unfilled import is_unfilled

_QUOTED = on_demand(
    r"""[“"]([^“”"]*+)[“”"]?[,，。；;]?|“((?:[^“”]|“[^“”]*+”)*+)”?[,，。；;]?|'([^']*+)',?|「([^「」]*+)」"""
)
_LINE_BREAK = on_demand(r"<br ?/?>")


@dataclass(slots=True)
class _Form:
    """One go at the report. A reply may hold several: a blank, a draft, a repeat."""

    texts: dict[str, list[str]]
    start: int
    end: int
    revises: bool = False


def read_sections(answer: object, question: Question) -> Reading[Sections] | None:
    headings = question.sections
    if not isinstance(answer, str):
        texts = _texts_of_value(answer, headings)
        return Reading(_filled(texts), "\n".join(strings_in(answer))) if texts or answer == {} else None
    text = without_whole_prompt(answer, question.prompt)
    text = without_copied_lines(text, question.prompt, lambda line: _could_answer(line, headings))
    forms = list(_literal_forms(text, headings))
    rest = blank_out(text, [(form.start, form.end) for form in forms if len(form.texts) > 1])
    forms += _written_forms(rest, headings)
    if not forms:
        return Reading({}, answer.strip()) if text.strip() and is_none(text) and "无" in text else None
    revisions = [form for form in forms if form.revises and 2 * len(form.texts) >= len(headings)]
    # Of equally complete forms the first is the answer: later ones repeat it or follow a made-up dialogue.
    filled = ((form, _filled(form.texts)) for form in revisions[::-1] or forms)
    form, sections = max(filled, key=lambda pair: (bool(pair[1]), len(pair[0].texts)))
    return Reading(sections, answer[form.start : form.end].strip())


def _could_answer(line: str, headings: tuple[str, ...]) -> bool:
    label, value = split_label(line) or (line, "")
    is_title = not value and len(label) < 12
    return is_title or heading_of(label, headings) is not None


def _filled(texts: dict[str, list[str]]) -> Sections:
    sections = {}
    for heading, parts in texts.items():
        kept = [part for part in dict.fromkeys(parts) if not _is_blank(part)]
        if kept:
            sections[heading] = "\n".join(kept)
    return sections


def _is_blank(text: str) -> bool:
    """Also when the text is only sub-headings with nothing under them."""
    lines = [line for line in text.split("\n") if line.strip()]
    values = (labelled[1] if (labelled := split_label(line)) else line for line in lines)
    return is_unfilled(text) or (len(lines) > 1 and all(map(is_unfilled, values)))


def _unquote(text: str) -> str:
    quoted = _QUOTED.fullmatch(text.strip())
    return ("".join(group or "" for group in quoted.groups()) if quoted else text).strip()


def _written_forms(text: str, headings: tuple[str, ...]) -> list[_Form]:
    forms: list[_Form] = []
    for section in outline(text, headings):
        if not forms or section.revises or section.heading == next(iter(forms[-1].texts)):
            forms.append(_Form({}, section.opening.start, section.end, section.revises))
        value = _unquote(_LINE_BREAK.sub("\n", "\n".join(section.texts)).replace("**", ""))
        forms[-1].texts.setdefault(section.heading, []).append(value)
        forms[-1].end = section.end
    return forms


def _literal_forms(text: str, headings: tuple[str, ...]) -> Iterator[_Form]:
    for literal in find_literals(text):
        if texts := _texts_of_value(literal.value, headings):
            yield _Form(texts, literal.start, literal.end)


def _texts_of_value(value: object, headings: tuple[str, ...], depth: int = 0) -> dict[str, list[str]]:
    """The sections of the outermost objects that have any."""
    texts: dict[str, list[str]] = {}
    if isinstance(value, dict):
        for loosely in (False, True):
            for key, member in value.items():
                heading = heading_of(str(key), headings, loosely)
                if heading and heading not in texts:
                    texts[heading] = [_unquote(_as_text(member, depth))]
        value = [] if texts else list(value.values())
    if isinstance(value, list) and depth < MAX_DEPTH:
        for member in value:
            texts = _texts_of_value(member, headings, depth + 1) | texts
    return {heading: texts[heading] for heading in headings if heading in texts}


def _as_text(value: object, depth: int) -> str:
    """A nested value as lines, its keys as sub-headings."""
    if depth >= MAX_DEPTH or not isinstance(value, dict | list):
        return "".join(strings_in(value, depth))
    members = value.items() if isinstance(value, dict) else (("", member) for member in value)
    texts = [(key, _as_text(member, depth + 1)) for key, member in members]
    if all(is_unfilled(text) for _, text in texts):
        return ""
    return "\n".join(f"{key}：{text}" if key else text for key, text in texts if text)
