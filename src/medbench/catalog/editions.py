"""The editions, and the file layouts that they ship in."""

from dataclasses import dataclass
from enum import StrEnum

from medbench.catalog.datasets import DATASETS


class Mean(StrEnum):
    HARMONIC = "harmonic"
    ARITHMETIC = "arithmetic"


@dataclass(frozen=True)
class Edition:
    id: str
    overall: Mean
    """How the dimensions make the overall score."""


@dataclass(frozen=True)
class Layout:
    folder: str
    """The folder inside the download and the submission, and the zip's name."""
    suffix: str
    """What follows a dataset's name in a file's name."""
    edition: str
    """The edition to assume when nothing else names one."""
    landmarks: frozenset[str] = frozenset()
    """Datasets found in no other layout, by which a renamed download is recognised."""
    has_dataset_folders: bool = False
    """In the download, each with an example answer. A submission is always flat."""


EDITIONS = {
    edition.id: edition
    for edition in (
        Edition("v1", Mean.HARMONIC),
        Edition("v2", Mean.HARMONIC),
        Edition("v3", Mean.HARMONIC),
        Edition("v4", Mean.ARITHMETIC),
    )
}


def _only_in(track: str) -> frozenset[str]:
    return frozenset(
        name for name, one in DATASETS.items() if list(one.metrics) == ["v4"] and one.track == track
    )


# Its metrics are not known, so it has no rows in the dataset table.
_VLM = "MedClass MedCourse MedDetect MedDiffDx MedGen MedOCR MedQC MedSeqIm MedTherapy MedVQA"

LAYOUTS = {
    layout.folder: layout
    for layout in (
        Layout("MedBench", "_test.jsonl", "v1", has_dataset_folders=True),
        Layout("MedBench_LLM", ".jsonl", "v4", _only_in("MedBench_LLM")),
        Layout("MedBench_Agent", ".jsonl", "v4", _only_in("MedBench_Agent")),
        Layout("MedBench_VLM_QA", ".jsonl", "v4", frozenset(_VLM.split())),
    )
}
