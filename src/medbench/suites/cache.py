"""Where things that can be had again are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    chosen = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "medbench"
