"""What a visitor asks of a leaderboard: a track, a tab, an order, filters and a page."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self
from urllib.parse import urlencode

from medbench.server.accounts import folded
from medbench.server.results import OVERALL
from medbench.server.schema import Track
from medbench.server.web.ranking import Entry, Place
from medbench.server.web.standings import Standings

PAGE_SIZE = 50
_LONGEST_SEARCH = 100
_FACTS: dict[str, Callable[[Entry], Any]] = {
    "model": lambda entry: folded(entry.model),
    "parameters": lambda entry: entry.parameters,
    "published": lambda entry: entry.published,
}


@dataclass(frozen=True)
class View:
    """The fields are the parameters of the address. One that makes no sense is left at its default."""

    track: Track = Track.UPLOAD
    tab: str = OVERALL
    sort: str = ""
    order: str = "descending"
    q: str = ""
    weights: str = ""
    size: str = ""
    """The most parameters, in billions."""
    page: int = 1

    @classmethod
    def of(cls, asked: Mapping[str, str], track: Track, standings: Standings) -> Self:
        def among(name: str, default: str, *others: str) -> str:
            return asked[name] if asked.get(name) in others else default

        tab = among("tab", OVERALL, *standings.layout)
        size = _positive(asked.get("size", ""))
        return cls(
            track,
            tab,
            among("sort", "", *_FACTS, *standings.layout.get(tab, standings.layout)),
            among("order", "descending", "ascending"),
            asked.get("q", "").strip()[:_LONGEST_SEARCH],
            among("weights", "", "open", "closed"),
            f"{size:g}" if size else "",
            math.ceil(_positive(asked.get("page", "")) or 1),
        )

    @property
    def ranked_by(self) -> str:
        return self.sort if self.sort and self.sort not in _FACTS else self.tab

    def query(self, **changes: Any) -> str:
        """Of this view with some changes, from its first page unless one is named."""
        changed, usual = asdict(replace(self, **{"page": 1, **changes})), asdict(View())
        return "?" + urlencode({name: value for name, value in changed.items() if value != usual[name]})

    def sorting(self, column: str) -> str:
        """The query behind a column's heading. A second click turns the order round."""
        is_sorted = column == (self.sort or self.tab)
        ascends = self.order == "descending" if is_sorted else column == "model"
        return self.query(
            sort="" if column == self.tab else column, order="ascending" if ascends else "descending"
        )

    def places(self, standings: Standings) -> list[Place]:
        """Every page's. A filter hides entries and changes no rank."""
        places = standings.places(self.ranked_by)
        if self.q or self.weights or self.size:
            places = [place for place in places if self._admits(place.entry)]
        is_descending = self.order == "descending"
        if fact := _FACTS.get(self.sort):
            known = [place for place in places if fact(place.entry) is not None]
            known.sort(key=lambda place: fact(place.entry), reverse=is_descending)
            return known + [place for place in places if fact(place.entry) is None]
        return places if is_descending else places[::-1]

    def _admits(self, entry: Entry) -> bool:
        return (
            self.weights in ("", "open" if entry.open_weights else "closed")
            and (not self.size or (entry.parameters or math.inf) <= float(self.size))
            and folded(self.q) in folded(f"{entry.model}\n{entry.organisation}")
        )


def _positive(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
