"""For processes that are ours alone. A program that uses the library keeps its own settings."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    """Our many small objects live to the end, so looking for garbage often, or at exit, is a waste."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
