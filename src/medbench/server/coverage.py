"""What a board lacks of its edition. That is the same for every entry, so it is said of the board alone."""

from collections import Counter

from medbench.catalog import DATASETS, datasets_of, parts_of
from medbench.server.schema import Board


def absent_datasets(board: Board) -> list[str]:
    """Those of a full score that the board does not have, or not in all their parts."""
    tracks = Counter(DATASETS[name].track for name in board.datasets)
    return [
        one.name
        for one in datasets_of(board.edition, max(tracks, key=tracks.__getitem__))
        if any(part.name not in board.datasets for part in parts_of(one.name) or [one])
    ]
