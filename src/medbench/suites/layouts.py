"""Which files hold which datasets, and which of the platform's layouts they are in."""

import re
from pathlib import PurePath

from medbench.catalog import LAYOUTS, Layout, find_dataset
from medbench.errors import InputError
from medbench.suites.containers import Container, Member

EXAMPLE_FILE = "提交结果示例.jsonl"
"""Shows an answer's form in a download. Never a question."""

_CLASSIC = LAYOUTS["MedBench"]
_LAYOUT_BY_FOLDER = {folder.casefold(): layout for folder, layout in LAYOUTS.items()}
_LAYOUT_BY_LANDMARK = {name.casefold(): layout for layout in LAYOUTS.values() for name in layout.landmarks}
# What follows `_test` is a copy's mark, such as " (1)", and names no other dataset.
_TEST_STEM = re.compile(r"(.+)_test(?![a-z]).*", re.IGNORECASE)


def dataset_files(container: Container) -> dict[str, Member]:
    """The files of rows, by dataset name."""
    members = [member for member in container.members if container.is_single_file or holds_rows(member.path)]
    if not members:
        zips = [member.where for member in container.members if member.path.suffix.lower() == ".zip"]
        hint = f"; did you mean {zips[0]}?" if zips else ", such as MedBench/Med-Exam/Med-Exam_test.jsonl"
        raise InputError(f"{container.path}: holds no .jsonl file of questions or answers{hint}")
    tracks = sorted({member.path.parent.name for member in members} & LAYOUTS.keys())
    if len(tracks) > 1:
        raise InputError(f"{container.path}: holds several tracks ({', '.join(tracks)}); give one of them")
    files: dict[str, Member] = {}
    by_folded_name: dict[str, Member] = {}
    for member in members:
        name = _dataset_name(member)
        first = by_folded_name.setdefault(name.casefold(), member)
        if first is not member:
            raise InputError(f"two files for {name}: {first.where} and {member.where}; remove one")
        files[name] = member
    return files


def detect_layout(container: Container, files: dict[str, Member]) -> Layout:
    if any(_TEST_STEM.fullmatch(member.path.stem) for member in files.values()):
        return _CLASSIC
    for name in files:
        if layout := _LAYOUT_BY_LANDMARK.get(name.casefold()):
            return layout
    outer = container.path.resolve()
    outer_name = outer.parent.name if container.is_single_file else outer.stem
    folder = next(iter(files.values())).path.parent.name or outer_name
    return _LAYOUT_BY_FOLDER.get(folder.casefold(), _CLASSIC)


def holds_rows(path: PurePath) -> bool:
    stem, suffix = path.stem, path.suffix.lower()
    if stem.startswith(EXAMPLE_FILE.removesuffix(".jsonl")):
        return False
    is_named_as_dataset = bool(
        _TEST_STEM.fullmatch(stem) or find_dataset(stem) or stem.casefold() in _LAYOUT_BY_LANDMARK
    )
    if not is_named_as_dataset and find_dataset(path.parent.name) and not stem.isascii():
        # The example file, its Chinese name garbled by an unzip tool.
        return False
    return suffix == ".jsonl" or (suffix == ".json" and is_named_as_dataset)


def _dataset_name(member: Member) -> str:
    stem = member.path.stem
    name = found[1] if (found := _TEST_STEM.fullmatch(stem)) else stem
    dataset = find_dataset(name)
    home = find_dataset(member.path.parent.name)
    if not dataset and home and name.casefold().startswith(home.name.casefold()):
        # MedHC/MedHC_output.jsonl is a file of MedHC, not a new dataset.
        dataset = home
    return dataset.name if dataset else name
