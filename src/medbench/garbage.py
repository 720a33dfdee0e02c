"""Less looking for garbage, which among our many small objects takes long and finds little."""

import atexit
import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    """For a process that is ours alone. A program that uses the library keeps its own settings."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextlib.contextmanager
def not_collecting() -> Iterator[None]:
    """For a short piece of work in a process that may do others' work next."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
