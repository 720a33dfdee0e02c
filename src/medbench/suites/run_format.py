"""What a run's folder stores. Every later release must open what this one wrote."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from medbench.errors import InputError
from medbench.readers.reasoning import omits_opening_tag, without_reasoning
from medbench.reply import Reply, Stop
from medbench.suites.containers import RUN_MANIFEST

RUN_FORMAT = 1
JOURNAL = "replies.jsonl"
SCORES = "scores.json"
REPORT = "report.html"


class Fingerprint(msgspec.Struct, frozen=True):
    rows: int
    sha256: str


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    model: str
    base_url: str | None = None
    settings: dict[str, Any]
    adjustments: list[str] = []
    suite: dict[str, Fingerprint]
    images: dict[str, str] = {}
    """A hash of each dataset's images, from the first time that all of them could be read."""
    seconds: float = 0.0
    """Time spent asking, over all resumes."""


class Entry(msgspec.Struct, frozen=True):
    """A line of the journal."""

    dataset: str
    row: int
    digest: str
    id: str
    max_tokens: int
    reply: Reply


class Journal(msgspec.Struct):
    """The entry that stands for each row, and what was spent on all entries."""

    entries: dict[tuple[str, int], Entry] = {}
    damaged_lines: list[int] = []
    prompt_tokens: int = 0
    completion_tokens: int = 0
    starts_in_reasoning: bool = False
    """The model was seen to close a think tag that it never opened."""

    def text_of(self, reply: Reply) -> str:
        """The reply's text, with the opening tag restored where a cut left no tag to tell by."""
        if (
            self.starts_in_reasoning
            and reply.stop is Stop.CUT
            and not without_reasoning(reply.text).had_reasoning
        ):
            return f"<think>{reply.text}"
        return reply.text

    def is_cut(self, reply: Reply) -> bool:
        return reply.stop is Stop.CUT or (
            reply.stop is Stop.DONE and without_reasoning(reply.text).ends_in_reasoning
        )

    def add(self, entry: Entry) -> None:
        self.starts_in_reasoning = self.starts_in_reasoning or omits_opening_tag(entry.reply.text)
        self.prompt_tokens += entry.reply.prompt_tokens
        self.completion_tokens += entry.reply.completion_tokens
        key = (entry.dataset, entry.row)
        earlier = self.entries.get(key)
        if earlier is None or earlier.reply.stop is Stop.FAILED or without_reasoning(entry.reply.text).text:
            self.entries[key] = entry
        elif entry.reply.stop is not Stop.FAILED:
            # Asked again, and nothing came of it: the earlier, cut reply is the best there is.
            self.entries[key] = msgspec.structs.replace(earlier, max_tokens=entry.max_tokens)


def is_run_folder(path: Path) -> bool:
    return (path / RUN_MANIFEST).is_file()


def read_manifest(folder: Path) -> Manifest:
    path = folder / RUN_MANIFEST
    try:
        stored = json.loads(path.read_bytes())
        version = stored.get("format") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > RUN_FORMAT:
            raise InputError(f"{path}: run format {version} needs a newer medbench")
        return msgspec.convert(stored, Manifest)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: not the record of a medbench run: {error}") from None


def read_journal(folder: Path) -> Journal:
    journal = Journal()
    for number, line in enumerate(_lines(folder / JOURNAL), 1):
        try:
            # msgspec's own decoder refuses the lone surrogates that models sometimes write.
            journal.add(msgspec.convert(json.loads(line), Entry))
        except (ValueError, msgspec.ValidationError, RecursionError):
            if line.strip():
                journal.damaged_lines.append(number)
    return journal


def _lines(path: Path) -> Iterator[bytes]:
    try:
        if path.is_file():
            with path.open("rb") as file:
                yield from file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
