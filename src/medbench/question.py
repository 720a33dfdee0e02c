"""All that a model or a reader may see of a row. The gold is deliberately not here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from medbench.catalog import Kind


class Image(NamedTuple):
    media_type: str
    data: bytes


ImageLoader: TypeAlias = Callable[[], list[Image]]
"""Reads one file, which for a PDF gives an image a page. It blocks, and may raise `InputError`."""


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str
    kind: Kind = Kind.TEXT
    options: tuple[str, ...] = ()
    """The row's `options` as written, letters included. Empty when they are only in the prompt."""
    sections: tuple[str, ...] = ()
    """The headings of the form to fill, for `Kind.SECTIONS`."""
    images: tuple[ImageLoader, ...] = ()
