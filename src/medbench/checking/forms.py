"""Whether a readable answer is in the form that its prompt asks for: the platform may read less."""

import re
from collections.abc import Callable, Iterable

from medbench.catalog import Kind
from medbench.extraction.literals import parse_literal
from medbench.question import Question
from medbench.readers.departments import candidate_departments
from medbench.readers.entities import ENTITY_TYPES
from medbench.readers.labels import candidate_labels

_LETTERS = r"[A-Z](?: ?[,，、]? ?[A-Z])*"
_IN_BRACKETS = re.compile(rf"<{_LETTERS}>。?")
_BARE = re.compile(rf"[<(（]?{_LETTERS}[>)）]?。?")
_ASKS_FOR_BRACKETS = re.compile("<>|<字母")
_ASKS_FOR_NO_MORE = re.compile("只需?要?输出|直接回答|不要?输出|无需给出|不要进行")
_ASKS_FOR_A_LITERAL = re.compile(r"""\{ ?['"]|json""", re.IGNORECASE)
_FENCE = re.compile(r"```[a-z]*(.*)```", re.DOTALL)
_LABELLED = re.compile(r"\s*([^：:\n]{1,30})[：:]")


def form_missed(answer: str, question: Question) -> str | None:
    """The form that was asked for, if the answer is in another."""
    check = _CHECKS.get(question.kind)
    return check(answer.strip(), question) if check else None


def _options(answer: str, question: Question) -> str | None:
    if _ASKS_FOR_BRACKETS.search(question.prompt):
        return None if _IN_BRACKETS.fullmatch(answer) else "letters in <>"
    is_fine = (
        _BARE.fullmatch(answer) or answer in question.options or not _ASKS_FOR_NO_MORE.search(question.prompt)
    )
    return None if is_fine else "the options alone"


def _label(answer: str, question: Question) -> str | None:
    offered = candidate_labels(question)
    return "one listed label alone" if offered and answer not in offered else None


def _departments(answer: str, question: Question) -> str | None:
    separator = "|" if "|" in question.prompt else "、"
    offered = candidate_departments(question)
    is_fine = not offered or all(name.strip() in offered for name in answer.split(separator))
    return None if is_fine else f"listed departments joined by {separator}"


def _terms(answer: str, question: Question) -> str | None:
    return "terms alone, joined by ##" if re.search(r"[\n：:。*]", answer) else None


def _literal_or_lines(
    headings: Callable[[Question], Iterable[str] | None], lines: str
) -> Callable[[str, Question], str | None]:
    """`headings` gives what may open a line; None lets any label do."""

    def check(answer: str, question: Question) -> str | None:
        if _ASKS_FOR_A_LITERAL.search(question.prompt):
            fenced = _FENCE.fullmatch(answer) if "json" in question.prompt.lower() else None
            is_literal = parse_literal(fenced[1] if fenced else answer) is not None and (
                fenced or answer[0] in "[{"
            )
            return None if is_literal else "one list or object and nothing else"
        allowed = headings(question)
        labels = [_LABELLED.match(line) for line in answer.splitlines() if line.strip()]
        if question.kind is Kind.SECTIONS:
            # A section may run over several lines.
            labels = labels[:1]
        is_fine = all(label and (allowed is None or label[1].strip() in allowed) for label in labels)
        return None if is_fine else lines

    return check


def _entity_types(question: Question) -> list[str]:
    return [*ENTITY_TYPES, *re.findall(r"^(\w{2,6})：$", question.prompt, re.MULTILINE)]


_CHECKS: dict[Kind, Callable[[str, Question], str | None]] = {
    Kind.OPTION: _options,
    Kind.OPTIONS: _options,
    Kind.LABEL: _label,
    Kind.DEPARTMENTS: _departments,
    Kind.TERMS: _terms,
    Kind.ENTITIES: _literal_or_lines(_entity_types, "a line for each entity type"),
    Kind.TRIPLES: _literal_or_lines(lambda _: ("关系类型", "关系"), "a line for each relation"),
    Kind.EVENTS: _literal_or_lines(lambda _: ("主体词",), "a line for each event"),
    Kind.FIELDS: _literal_or_lines(lambda _: None, "a line for each field"),
    Kind.SECTIONS: _literal_or_lines(lambda question: question.sections, "a line for each section"),
    Kind.PROGNOSIS: _literal_or_lines(lambda _: None, "the outcome and its reasons, each after its label"),
    Kind.FAULTS: _literal_or_lines(lambda _: None, "a line for each type of error"),
}
