"""Marks one row: finds its gold and its reply, and names the outcome."""

from typing import NamedTuple

import msgspec

from medbench.catalog import Dataset, Kind
from medbench.errors import InputError
from medbench.extraction.reasoning import without_reasoning
from medbench.metrics.keypoints import points_of
from medbench.metrics.metric import Mark
from medbench.readers.kinds import as_text
from medbench.readers.residue import without_residue
from medbench.reply import Stop
from medbench.scoring.circular import circle_of
from medbench.scoring.comparing import Texts, UnreadableGold, compare_reply
from medbench.scoring.replies import visible_reply
from medbench.scoring.results import Outcome, Verdict
from medbench.suites.answers import Answer
from medbench.suites.rows import Row

_NO_REPLY = {Stop.FAILED: Outcome.FAILED, Stop.TOO_LONG: Outcome.FAILED, Stop.FILTERED: Outcome.FILTERED}
_ALL_OR_NOTHING = (Kind.OPTION, Kind.LABEL)


class Material(NamedTuple):
    """What the metrics for open answers work on."""

    row: Row
    reply: str | None
    """Without its reasoning."""
    texts: Texts


class Marked(msgspec.Struct, gc=False):
    """The metrics for open answers add to `mark` and `verdict` afterwards."""

    mark: Mark
    verdict: Verdict
    circle: bytes | None
    reply_length: int
    material: Material | None


def mark_row(dataset: Dataset, where: str, number: int, row: Row, answer: Answer | None) -> Marked:
    question = row.question(dataset)
    reply, is_cut = visible_reply(answer)
    try:
        compared = compare_reply(reply, _gold_of(row), question)
    except UnreadableGold:
        shown = as_text(_gold_of(row))[:60]
        raise InputError(
            f"{where}: line {row.line}: the gold {shown!r} is not readable as {question.kind}"
        ) from None
    if answer and answer.stop in _NO_REPLY:
        outcome = _NO_REPLY[answer.stop]
    elif compared.mark.right:
        outcome = Outcome.RIGHT
    elif is_cut:
        outcome = Outcome.TRUNCATED
    elif reply is None:
        outcome = Outcome.EMPTY
    elif not compared.is_readable:
        outcome = Outcome.UNREADABLE
    elif compared.mark.earns and question.kind not in _ALL_OR_NOTHING:
        outcome = Outcome.PARTIAL
    else:
        outcome = Outcome.WRONG
    verdict = Verdict(dataset.name, number, outcome, compared.read, compared.gold, compared.evidence)
    if compared.texts is None:
        return Marked(compared.mark, verdict, circle_of(row, question), 0, None)
    first = reply[0] if isinstance(reply, list) and reply else reply
    said = None if first is None else as_text(first)
    return Marked(compared.mark, verdict, None, len(said or ""), Material(row, said, compared.texts))


def _gold_of(row: Row) -> object:
    gold = row.answer
    if isinstance(gold, str):
        return without_residue(without_reasoning(gold).text)
    return "\n".join(points_of(row.points)) if gold is None else gold
