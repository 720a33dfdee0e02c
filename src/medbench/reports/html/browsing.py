"""The rows that the question browser holds: which ones, and what of each."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, TypeVar

from markupsafe import Markup

from medbench.extraction.literals import as_text
from medbench.extraction.reasoning import without_reasoning
from medbench.reply import Reply
from medbench.reports.html.wording import clipped
from medbench.scoring.results import Outcome, Verdict
from medbench.scoring.scorer import Evaluation
from medbench.suites.rows import DEPARTMENT

MOST_ROWS = 2_000
MOST_BYTES = 10_000_000
MOST_CHARACTERS = 4_000
MOST_ITEMS = 50
MOST_ITEM_CHARACTERS = 300

_SCRIPT_SAFE = {ord(one): f"\\u{ord(one):04x}" for one in "<>&\u2028\u2029"}

_T = TypeVar("_T")


@dataclass(frozen=True)
class Browsed:
    rows: Markup
    """A JSON array."""
    kept: int
    total: int


def script_json(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).translate(_SCRIPT_SAFE)
    # Python's escape for a lone surrogate is also JSON's.
    return Markup(text.encode("utf-8", "backslashreplace").decode())


def browse(models: Sequence[Evaluation]) -> Browsed:
    """A row is kept with every model's reply, so that they can be read side by side."""
    files = list(models[0].bootstraps)
    wanted = _in_turn([(name, at) for at in _misses_first(models, name)] for name in files)
    kept: dict[tuple[int, int], Markup] = {}
    room = MOST_BYTES
    for name, at in islice(wanted, MOST_ROWS):
        row = script_json(_row(models, name, at))
        room -= len(row.encode()) + 1
        if room < 0:
            break
        kept[files.index(name), at] = row
    rows = Markup("[{}]").format(Markup(",").join(kept[key] for key in sorted(kept)))
    return Browsed(rows, len(kept), sum(len(one.tally.verdicts) for one in models[0].bootstraps.values()))


def _misses_first(models: Sequence[Evaluation], name: str) -> list[int]:
    """The kinds of miss take turns, so that a rare one is not crowded out."""
    by_outcomes: defaultdict[tuple[Outcome, ...], list[int]] = defaultdict(list)
    verdicts = zip(*(one.bootstraps[name].tally.verdicts for one in models), strict=True)
    for at, row in enumerate(verdicts):
        by_outcomes[tuple(verdict.outcome for verdict in row)].append(at)
    right = by_outcomes.pop((Outcome.RIGHT,) * len(models), [])
    return [*_in_turn(by_outcomes.values()), *right]


def _in_turn(queues: Iterable[Sequence[_T]]) -> Iterator[_T]:
    return (one for turn in zip_longest(*queues) for one in turn if one is not None)


def _row(models: Sequence[Evaluation], name: str, at: int) -> dict[str, Any]:
    file = models[0].bootstraps[name].tally.file
    row, replies = file.rows[at], []
    for model in models:
        answer = model.answers.files[file.name][at] if file.name in model.answers.files else None
        raw = _as_text(answer.value if answer else None)
        journaled = answer.source if answer and isinstance(answer.source, Reply) else Reply()
        replies.append(_reply(raw, journaled) | _marking(model.bootstraps[name].tally.verdicts[at]))
    return {
        "dataset": name,
        "row": at + 1,
        "department": clipped(row.value_of(DEPARTMENT), MOST_ITEM_CHARACTERS),
        "prompt": _text(row.prompt),
        "replies": replies,
    }


def _reply(raw: str, journaled: Reply) -> dict[str, Any]:
    visible = without_reasoning(raw)
    answer, inline = raw, ""
    if visible.had_reasoning:
        # Where the answer is not simply the end, the whole reply stays in the marked part.
        answer, inline = visible.text, raw.rstrip().removesuffix(visible.text).rstrip()
    reasoning = "\n".join(filter(None, [journaled.reasoning, inline]))
    return {"text": _text(answer), "reasoning": _text(reasoning), "error": _text(journaled.error)}


def _marking(verdict: Verdict) -> dict[str, Any]:
    points, judgement = verdict.points, verdict.judgement
    if verdict.unjudged and not judgement:
        judgement = {"grade": "?", "reason": verdict.unjudged}
    return {
        "outcome": verdict.outcome,
        "read": _against(verdict.read, verdict.gold),
        "gold": _against(verdict.gold, verdict.read),
        "evidence": "" if verdict.evidence == verdict.read else _text(verdict.evidence),
        "points": _checklist([(one["point"], one["met"]) for one in points]) if points else None,
        "judgement": judgement and {"grade": judgement["grade"], "reason": _text(judgement["reason"])},
    }


def _against(value: object, other: object) -> object:
    """A text, or a list of items that says which the other side has too."""
    if isinstance(value, list):
        return _checklist([(item, isinstance(other, list) and item in other) for item in value])
    if isinstance(value, dict):
        return _text("\n".join(f"{heading}：{_item(text)}" for heading, text in value.items()))
    return _text(value)


def _checklist(items: list[tuple[object, bool]]) -> dict[str, Any]:
    shown = [(clipped(_item(item), MOST_ITEM_CHARACTERS), bool(met)) for item, met in items[:MOST_ITEMS]]
    return {"items": shown, "more": len(items) - len(shown)}


def _item(item: object, separator: str = " · ") -> str:
    if isinstance(item, list):
        return separator.join(filter(None, (_item(part, "、") for part in item)))
    return _as_text(item)


def _text(value: object) -> str:
    return clipped(_as_text(value), MOST_CHARACTERS)


def _as_text(value: object) -> str:
    return "" if value is None else as_text(value)
