"""Many pieces of bytes, kept on disk once they are too many for memory."""

import os
import tempfile
import threading
import weakref
from array import array
from pathlib import Path
from typing import BinaryIO

from medbench.suites.atomic import WriteError

_MEMORY_BYTES = 2_000_000


class Spool:
    """A copy, so that a file edited during a long run cannot change the questions under it."""

    def __init__(self) -> None:
        self._ends = array("Q", [0])
        self._written = 0
        self._waiting = bytearray()
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def add(self, piece: bytes) -> int:
        """Its index."""
        self._waiting += piece
        self._ends.append(self._ends[-1] + len(piece))
        if len(self._waiting) > _MEMORY_BYTES:
            self._spill()
        return len(self._ends) - 2

    def get(self, index: int) -> bytes:
        start, end = self._ends[index], self._ends[index + 1]
        if self._file is None or start >= self._written:
            return bytes(self._waiting[start - self._written : end - self._written])
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)

    def size_of(self, index: int) -> int:
        return self._ends[index + 1] - self._ends[index]

    def _spill(self) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
                weakref.finalize(self, self._file.close)
            with self._lock:
                self._file.seek(0, os.SEEK_END)
                self._file.write(self._waiting)
                self._file.flush()
        except OSError as error:
            raise WriteError(Path(tempfile.gettempdir()), error) from None
        self._written += len(self._waiting)
        self._waiting.clear()
