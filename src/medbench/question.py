"""All that a model or a reader may see of a row. The gold is deliberately not here."""

from dataclasses import dataclass

from medbench.catalog import Kind


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str
    kind: Kind = Kind.TEXT
    options: tuple[str, ...] = ()
    """The row's `options` as written, letters included. Empty when they are only in the prompt."""
    sections: tuple[str, ...] = ()
    """The headings of the form to fill, for `Kind.SECTIONS`."""
