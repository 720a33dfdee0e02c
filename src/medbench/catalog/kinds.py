"""What a row of the dataset table is."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """The kind of answer a dataset asks for, which picks its reader."""

    OPTION = "option"
    OPTIONS = "options"
    LABEL = "label"
    DEPARTMENTS = "departments"
    TERMS = "terms"
    ENTITIES = "entities"
    TRIPLES = "triples"
    EVENTS = "events"
    FIELDS = "fields"
    SECTIONS = "sections"
    TEXT = "text"
    PROGNOSIS = "prognosis"
    """One of a few outcomes, with its reasons in text."""
    FAULTS = "faults"
    """Types of error in a report, each with its correction in text."""


@dataclass(frozen=True)
class Dataset:
    name: str
    zh: str
    en: str
    dimension: str
    kind: Kind
    metrics: Mapping[str, tuple[str, ...]]
    """The metrics that count, by edition. The dataset is in the editions named here."""
    task: str | None = None
    """The platform named tasks only for its first datasets."""
    sections: tuple[str, ...] = ()
    track: str = "MedBench_LLM"
    """The download that has it, in an edition of several."""
    part_of: str | None = None
    """The dataset whose score is the mean of this file and its fellows."""
