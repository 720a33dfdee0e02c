"""One result's scores, laid out for `scores.html`."""

from collections.abc import Mapping
from typing import Any

from medbench.catalog import EDITIONS
from medbench.reports.html import charts
from medbench.server.web.ranking import figures_of, layout
from medbench.server.web.rendering import Words


def breakdown(scores: Mapping[str, Any], name: str, say: Words) -> dict[str, Any]:
    figures = figures_of(scores)
    dimensions = layout(figures)
    axes = [say.dimension(id) for id in dimensions]
    return {
        "figures": figures,
        "layout": dimensions,
        "radar": charts.radar(axes, {name: [figures[id] for id in dimensions]}, say("radar")),
        "questions": {dataset: one["questions"] for dataset, one in scores["datasets"].items()},
        "mean": EDITIONS[scores["edition"]].overall,
        "zeros": [say.dimension(id) for id in dimensions if not figures[id].score],
        "partial": scores["partial"],
        "unjudged": scores.get("unjudged", 0),
        "signature": scores["signature"],
    }
