"""Picks the reader for a question's kind of answer."""

import json
from collections.abc import Callable

from medbench.catalog import Kind
from medbench.question import Question
from medbench.readers.departments import read_departments
from medbench.readers.entities import read_entities
from medbench.readers.events import read_events
from medbench.readers.faults import read_faults
from medbench.readers.fields import read_fields
from medbench.readers.labels import read_label
from medbench.readers.options import read_options
from medbench.readers.prognosis import read_prognosis
from medbench.readers.reading import Items, Reading, Sections
from medbench.readers.sections import read_sections
from medbench.readers.terms import read_terms
from medbench.readers.triples import read_triples

TEXT_KINDS = (Kind.TEXT, Kind.SECTIONS)


def read_items(answer: object, question: Question) -> Reading[Items] | None:
    return _ITEM_READERS[question.kind](answer, question)


def read_text(answer: object, question: Question) -> Reading[Sections] | None:
    if question.kind is Kind.SECTIONS:
        return read_sections(answer, question)
    text = as_text(answer)
    return Reading({"": text}, text)


def as_text(answer: object) -> str:
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def _read_letters(answer: object, question: Question) -> Reading[Items] | None:
    return read_options(
        "、".join(map(as_text, answer)) if isinstance(answer, list) else as_text(answer), question
    )


_ITEM_READERS: dict[Kind, Callable[[object, Question], Reading[Items] | None]] = {
    Kind.OPTION: _read_letters,
    Kind.OPTIONS: _read_letters,
    Kind.LABEL: read_label,
    Kind.DEPARTMENTS: read_departments,
    Kind.TERMS: read_terms,
    Kind.ENTITIES: read_entities,
    Kind.TRIPLES: read_triples,
    Kind.EVENTS: read_events,
    Kind.FIELDS: read_fields,
    Kind.PROGNOSIS: read_prognosis,
    Kind.FAULTS: read_faults,
}
