"""A run's folder while it is being written: one writer, and every reply on disk as it arrives."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from medbench.asking.identity import differences
from medbench.errors import InputError
from medbench.reply import Stop
from medbench.suites.atomic import WriteError, write_file
from medbench.suites.containers import RUN_MANIFEST
from medbench.suites.records import encode_record
from medbench.suites.run_format import (
    JOURNAL,
    Journal,
    JournalEntry,
    Manifest,
    encode_entry,
    is_run_folder,
    read_journal,
    read_manifest,
)

_SYNC_SECONDS = 1.0


class RunFolder:
    def __init__(self, path: Path, wanted: Manifest, results: Sequence[str]) -> None:
        self.path = path
        self._results = results
        """The files that are made from the journal."""
        self.journal = read_journal(path)
        self.manifest = wanted
        self.earlier: Manifest | None = None
        self._opened = self._synced = time.monotonic()
        self._has_changed = False
        if is_run_folder(path):
            self._resume(read_manifest(path))
        elif taken := [name for name in (JOURNAL, *self._results) if (path / name).exists()]:
            raise InputError(
                f"{path}: not a run's folder, and its {taken[0]} would be overwritten; choose another"
            )
        if self.earlier is None:
            self.save_manifest()
        self._file = (path / JOURNAL).open("a+b", buffering=0)
        self._mend_torn_line()

    @property
    def answered(self) -> int:
        return sum(entry.stop is not Stop.FAILED for entry in self.journal.entries.values())

    def record(self, entries: Sequence[JournalEntry], adjustments: Sequence[str]) -> None:
        """Unbuffered, so that the entries outlive a killed process."""
        is_adjusted = not set(adjustments).issubset(self.manifest.adjustments)
        if is_adjusted:
            known = list(dict.fromkeys([*self.manifest.adjustments, *adjustments]))
            self.manifest = msgspec.structs.replace(self.manifest, adjustments=known)
        # Failures alone change nothing, so a limit that the server refuses does not become the run's.
        is_first_reply = not self._has_changed and any(
            entry.reply.stop is not Stop.FAILED for entry in entries
        )
        if is_first_reply:
            self.remove_results()
        lines = [encode_entry(entry) for entry in entries]
        try:
            data = b"".join(lines)
            while data:
                data = data[self._file.write(data) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise WriteError(self.path / JOURNAL, error) from None
        for entry, line in zip(entries, lines, strict=True):
            self.journal.add(entry, line)
        if is_first_reply or (is_adjusted and self._has_changed):
            self._has_changed = True
            self.save_manifest()

    def save_manifest(self) -> None:
        spent = time.monotonic() - self._opened if self._has_changed else 0
        manifest = msgspec.structs.replace(self.manifest, seconds=round(self.manifest.seconds + spent, 3))
        write_file(self.path / RUN_MANIFEST, encode_record(msgspec.to_builtins(manifest), indent=2))

    def remove_results(self) -> None:
        """They are made from the journal, and must never be older than it."""
        for name in self._results:
            (self.path / name).unlink(missing_ok=True)

    def finish_writing(self) -> None:
        if not self._file.closed:
            with self._file, contextlib.suppress(OSError, WriteError):
                os.fsync(self._file.fileno())
                if self._has_changed:
                    self.save_manifest()

    def _resume(self, stored: Manifest) -> None:
        found = differences(stored, self.manifest)
        if not found:
            self.earlier = stored
            self.manifest = msgspec.structs.replace(
                self.manifest,
                adjustments=stored.adjustments,
                seconds=stored.seconds,
                images=stored.images | self.manifest.images,
            )
        elif self.answered or self.journal.damaged_lines:
            raise InputError(
                f"{self.path}: this run was made with {'; '.join(found)}; use the same, or another --out"
            )
        else:
            # Nothing was answered, as after a mistyped model name, so there is nothing to mix up.
            self.remove_results()
            (self.path / JOURNAL).unlink(missing_ok=True)
            self.journal = Journal()

    def _mend_torn_line(self) -> None:
        """Ends a last line that is whole, and drops one that is not."""
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(0, size - 1))
        if self._file.read(1) in (b"", b"\n"):
            return
        with (self.path / JOURNAL).open("rb") as file:
            lengths = [len(line) for line in file]
        if self.journal.damaged_lines[-1:] == [len(lengths)]:
            self._file.truncate(size - lengths[-1])
            self.journal.damaged_lines.pop()
        else:
            self._file.write(b"\n")


@contextlib.contextmanager
def open_run(path: Path, wanted: Manifest, results: Sequence[str]) -> Iterator[RunFolder]:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file; --out names a folder")
    with contextlib.ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path / ".lock", timeout=0))
            folder = RunFolder(path, wanted, results)
        except Timeout:
            raise InputError(
                f"{path}: another run is using this folder; wait for it, or choose another"
            ) from None
        except OSError as error:
            raise WriteError(path, error) from None
        stack.callback(folder.finish_writing)
        yield folder
