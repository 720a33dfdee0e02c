"""The kinds of answer. A new one is a module here, and a line in this table."""

from typing import Any

from medbench.kinds import (
    departments,
    entities,
    error_types,
    events,
    fields,
    labels,
    options,
    prognosis,
    sections,
    terms,
    text,
    triples,
)
from medbench.kinds.base import Kind

KINDS: dict[str, Kind[Any]] = {
    kind.id: kind
    for kind in (
        options.OneOption(),
        options.SeveralOptions(),
        labels.Label(),
        departments.Departments(),
        terms.StandardTerms(),
        entities.Entities(),
        triples.Triples(),
        events.Events(),
        fields.Fields(),
        sections.MedicalRecord(),
        text.Text(),
        prognosis.Prognosis(),
        error_types.ErrorTypes(),
    )
}
