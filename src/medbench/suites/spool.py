"""Many pieces of bytes, kept on disk once they are too many for memory."""

import io
import os
import tempfile
import threading
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from medbench.suites.atomic import WriteError

_MEMORY_BYTES = 2_000_000
_READ_BYTES = 250_000


class Spool:
    """A copy, so that a file edited during a long run cannot change the questions under it."""

    def __init__(self) -> None:
        self._ends = array("Q", [0])
        self._waiting: list[bytes] = []
        self._written = 0
        """How many pieces are in the file. The others are waiting."""
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def add(self, piece: bytes) -> int:
        """Its index."""
        ends = self._ends
        self._waiting.append(piece)
        ends.append(ends[-1] + len(piece))
        if ends[-1] - ends[self._written] > _MEMORY_BYTES:
            self._spill()
        return len(ends) - 2

    def get(self, index: int) -> bytes:
        with self._lock:
            if self._file is None or index >= self._written:
                return self._waiting[index - self._written]
            self._file.seek(self._ends[index])
            return self._file.read(self.size_of(index))

    def __iter__(self) -> Iterator[bytes]:
        """Reads many pieces at a time."""
        ends, first = self._ends, 0
        while self._file and first < self._written:
            after = max(first + 1, bisect_left(ends, ends[first] + _READ_BYTES, first, self._written))
            with self._lock:
                self._file.seek(ends[first])
                block = io.BytesIO(self._file.read(ends[after] - ends[first]))
            yield from map(block.read, map(self.size_of, range(first, after)))
            first = after
        yield from map(self.get, range(first, len(ends) - 1))

    def size_of(self, index: int) -> int:
        return self._ends[index + 1] - self._ends[index]

    def _spill(self) -> None:
        with self._lock:
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
                    weakref.finalize(self, self._file.close)
                self._file.seek(0, os.SEEK_END)
                self._file.write(b"".join(self._waiting))
                self._file.flush()
            except OSError as error:
                raise WriteError(Path(tempfile.gettempdir()), error) from None
            self._written += len(self._waiting)
            self._waiting.clear()
