"""Each leaderboard's entries and ranks, kept in memory until its board changes."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from medbench.server.context import Context
from medbench.server.results import unpack_draws
from medbench.server.schema import Board, Submission, Track
from medbench.server.submissions import on_leaderboard
from medbench.server.web.ranking import Entry, Place, figures_of, layout, rank

_IDS_AT_ONCE = 200


class Standings:
    """One track of one board, as it stood at one revision."""

    def __init__(self, entries: Sequence[Entry], revision: int) -> None:
        self.entries = {entry.id: entry for entry in entries}
        self.revision = revision
        self.layout = layout(name for entry in entries for name in entry.figures)
        self._places: dict[str, list[Place]] = {}

    def places(self, figure: str) -> list[Place]:
        if figure not in self._places:
            self._places[figure] = rank(list(self.entries.values()), figure)
        return self._places[figure]


class Leaderboards:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._kept: dict[tuple[int, Track], Standings] = {}
        self._loading = threading.Lock()

    def of(self, board: Board, track: Track) -> Standings:
        """At least as new as `board`, which the caller has just read."""
        key = board.id, track
        if not self._is_fresh(key, board):
            with self._loading, self._context.sessions() as session:
                if not self._is_fresh(key, board):
                    known = self._kept[key].entries if key in self._kept else {}
                    self._kept[key] = Standings(_entries(session, board, track, known), board.revision)
        return self._kept[key]

    def _is_fresh(self, key: tuple[int, Track], board: Board) -> bool:
        return key in self._kept and self._kept[key].revision >= board.revision


def _entries(session: Session, board: Board, track: Track, known: Mapping[int, Entry]) -> list[Entry]:
    """Scores never change, so only a newcomer's are read."""
    query = select(
        Submission.id,
        Submission.model_name.label("model"),
        Submission.organisation,
        Submission.parameters_billions.label("parameters"),
        Submission.open_weights,
        Submission.published_at.label("published"),
    )
    rows = session.execute(query.where(on_leaderboard(board, track)))
    told: dict[int, dict[str, Any]] = {row.id: row._asdict() for row in rows}
    entries = [replace(known[id], **told[id]) for id in told if id in known]
    new = [id for id in told if id not in known]
    for start in range(0, len(new), _IDS_AT_ONCE):
        results = select(Submission.id, Submission.scores, Submission.draws)
        for row in session.execute(results.where(Submission.id.in_(new[start : start + _IDS_AT_ONCE]))):
            entry = Entry(
                **told[row.id],
                signature=row.scores["signature"],
                partial=row.scores["partial"],
                unjudged=row.scores.get("unjudged", 0),
                figures=figures_of(row.scores),
                # Each endpoint is asked its own variant of the questions, so its draws pair with no other's.
                draws=unpack_draws(row.draws) if track is Track.UPLOAD and row.draws else {},
            )
            entries.append(entry)
    return entries
