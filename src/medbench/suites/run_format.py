"""What a run's folder stores. Every later release must open what this one wrote."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from medbench.errors import InputError
from medbench.extraction.reasoning import without_reasoning
from medbench.reply import Reply, Stop
from medbench.suites.containers import RUN_MANIFEST
from medbench.suites.matching import Key
from medbench.suites.records import decode_strictly, encode_record, escape_line_breaks
from medbench.suites.spool import Spool

RUN_FORMAT = 1
JOURNAL = "replies.jsonl"
SCORES = "scores.json"
REPORT = "report.html"
ALL_CUT = (
    "every reply was cut by the token limit, so they may all be reasoning and not answers; "
    "do not trust a score or upload them before you run again with a higher --max-tokens"
)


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


class JournalEntry(msgspec.Struct, frozen=True):
    """A line of the journal."""

    dataset: str
    row: int
    digest: str
    id: str
    max_tokens: int
    reply: Reply


_ENTRY = msgspec.json.Decoder(JournalEntry)


class IndexEntry(msgspec.Struct, gc=False):
    """What is held in memory of a row's current entry. Its reply is in the spool."""

    slot: int
    key: Key
    max_tokens: int
    stop: Stop
    """CUT also where the reply ends inside its reasoning."""
    is_empty: bool
    error: str


class Journal:
    """The entry that stands for each row, and what was spent on all entries."""

    def __init__(self) -> None:
        self.entries: dict[tuple[str, int], IndexEntry] = {}
        self.damaged_lines: list[int] = []
        self.prompt_tokens = self.completion_tokens = 0
        self.starts_in_reasoning = False
        """The model was seen to close a think tag that it never opened."""
        self.shows_reasoning = False
        """Some reply's reasoning could be told from its answer."""
        self._spool = Spool()

    def reply_of(self, entry: IndexEntry) -> Reply:
        """With the opening tag restored where a cut left no tag to tell by."""
        reply = _decoded(self._spool.get(entry.slot)).reply
        if (
            self.starts_in_reasoning
            and reply.stop is Stop.CUT
            and not without_reasoning(reply.text).had_reasoning
        ):
            return msgspec.structs.replace(reply, text=f"<think>{reply.text}")
        return reply

    def answer_to(self, dataset: str, row: int) -> str:
        """What is submitted for a row."""
        entry = self.entries.get((dataset, row))
        return without_reasoning(self.reply_of(entry).text).text if entry else ""

    def add(self, entry: JournalEntry, line: bytes) -> None:
        reply, visible = entry.reply, without_reasoning(entry.reply.text)
        self.starts_in_reasoning |= visible.omits_opening_tag
        self.shows_reasoning |= visible.had_reasoning or bool(reply.reasoning)
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        place = (sys.intern(entry.dataset), entry.row)
        earlier = self.entries.get(place)
        if earlier is None or earlier.stop is Stop.FAILED or visible.text:
            stop = Stop.CUT if reply.stop is Stop.DONE and visible.ends_in_reasoning else reply.stop
            key = (entry.digest, entry.id)
            self.entries[place] = IndexEntry(
                self._spool.add(line), key, entry.max_tokens, stop, not visible.text, reply.error
            )
        elif reply.stop is not Stop.FAILED:
            # Asked again, and nothing came of it: the earlier, cut reply is the best there is.
            earlier.max_tokens = entry.max_tokens


def may_be_all_reasoning(manifest: Manifest, journal: Journal) -> bool:
    """An endpoint's chat template may open the reasoning, and a reply that is cut never shows its end."""
    stops = {entry.stop for entry in journal.entries.values() if not entry.is_empty}
    return bool(manifest.base_url) and stops == {Stop.CUT} and not journal.shows_reasoning


def encode_entry(entry: JournalEntry) -> bytes:
    try:
        line = msgspec.json.format(msgspec.json.encode(entry), indent=0)
    except UnicodeEncodeError:
        return encode_record(msgspec.to_builtins(entry))
    return escape_line_breaks(line) + b"\n"


def _decoded(line: bytes) -> JournalEntry:
    try:
        return _ENTRY.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return msgspec.convert(decode_strictly(line), JournalEntry)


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
            journal.add(_decoded(line), line)
        except msgspec.ValidationError:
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
