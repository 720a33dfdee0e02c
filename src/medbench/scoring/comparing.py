"""Lays one reply against its gold, as sets of items or as texts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from medbench.catalog import Kind
from medbench.extraction.folding import fold
from medbench.extraction.literals import parse_literal, strings_in
from medbench.metrics.metric import Mark
from medbench.metrics.overlap import overlap
from medbench.question import Question
from medbench.readers.asides.error_messages import is_error_message
from medbench.readers.kinds import TEXT_KINDS, read_items, read_text
from medbench.readers.labels import candidate_labels
from medbench.readers.reading import Item, Items, Reading, Sections
from medbench.readers.refusals import is_refusal
from medbench.suites.rows import is_blank

_WITH_REASONS = (Kind.PROGNOSIS, Kind.FAULTS)


class UnreadableGold(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Texts:
    """What the metrics for open answers are given."""

    reply: Sections | None
    """None if it holds no answer."""
    references: list[Sections]


class Compared(msgspec.Struct, frozen=True):
    mark: Mark
    is_readable: bool
    read: object
    gold: object
    evidence: str
    texts: Texts | None = None


def compare_reply(reply: object, gold: object, question: Question) -> Compared:
    """`reply` is None where there is none."""
    if question.kind in TEXT_KINDS:
        return _compare_texts(reply, gold, question)
    items = _compare_items(reply, gold, question)
    if question.kind not in _WITH_REASONS:
        return items
    reasons = _compare_texts(
        _words(reply, items.mark.read), _words(gold, items.mark.gold), replace(question, kind=Kind.TEXT)
    )
    # Where the gold has nothing to report, there are no words to match.
    is_right = items.mark.right and (reasons.mark.right or not items.mark.gold)
    mark = items.mark._replace(right=is_right, overlap=reasons.mark.overlap, agreement=(items.mark.right, 1))
    return msgspec.structs.replace(items, mark=mark, texts=reasons.texts)


def _compare_items(reply: object, gold: object, question: Question) -> Compared:
    gold_reading = read_items(gold, question)
    if gold_reading is None:
        raise UnreadableGold
    if isinstance(reply, str) and reply == gold:
        reading: Reading[Items] | None = gold_reading
    else:
        reading = None if reply is None else read_items(reply, question)
    read, wanted, agreement = reading.value if reading else frozenset(), gold_reading.value, None
    if question.kind is Kind.FIELDS:
        given = {item[0]: item[1] for item in read}
        agreed = sum(given.get(item[0], "") == item[1] for item in wanted) if reading else 0
        agreement = (agreed, len(wanted)) if wanted else None
        # A field that is called unknown is no item, or a blank form would earn.
        read, wanted = (frozenset(item for item in side if item[1]) for side in (read, wanted))
    spelled = _spellings(tuple(candidate_labels(question))) if question.kind is Kind.LABEL else {}
    listed, evidence = _listed(wanted, spelled), reading.evidence if reading else ""
    if reading is not None and read == wanted:
        # One copy serves both sides, which on a large suite is much of the memory.
        return Compared(
            _shared(Mark(True, wanted, wanted, agreement=agreement)), True, listed, listed, evidence
        )
    mark = _shared(Mark(False, read, wanted, agreement=agreement))
    return Compared(mark, reading is not None, _listed(read, spelled), listed, evidence)


@lru_cache(maxsize=256)
def _shared(mark: Mark) -> Mark:
    """Options and labels give the same few marks over and over."""
    return mark


@lru_cache(maxsize=16)
def _spellings(labels: tuple[str, ...]) -> dict[str, str]:
    return {fold(label): label for label in labels}


def _listed(items: Items, spelled: dict[str, str]) -> list[object]:
    return _spelled(sorted(items, key=str) if len(items) > 1 else items, spelled)


def _spelled(items: Iterable[Item], spelled: dict[str, str]) -> list[object]:
    return [spelled.get(item, item) if isinstance(item, str) else _spelled(item, spelled) for item in items]


def _words(answer: object, items: Items) -> str | None:
    """The text of an answer that may be an object: its values, less those that are scored as items."""
    value = parse_literal(answer) if isinstance(answer, str) else answer
    if isinstance(value, dict | list):
        return "\n".join(text for text in strings_in(value) if fold(text) not in items).strip() or "无"
    return None if answer is None else str(answer)


def _compare_texts(reply: object, gold: object, question: Question) -> Compared:
    readings = [read_text(reference, question) for reference in _several(gold)]
    references = [reading.value for reading in readings if reading]
    if not references or len(references) < len(readings):
        raise UnreadableGold
    # Of a list of replies only the first counts: the best of many would reward hedging.
    replies = _several(reply)
    reading = read_text(replies[0], question) if replies else None
    overlaps = [overlap(reading.value if reading else {}, reference) for reference in references]
    best = max(range(len(overlaps)), key=lambda index: (overlaps[index].rouge_l, overlaps[index].matches))
    right = reading is not None and overlaps[best].rouge_l == 1
    if reading and not right and question.kind is Kind.TEXT and _says_nothing(reading.evidence):
        reading, best = None, 0
    return Compared(
        Mark(right, overlap=overlaps[best] if reading else overlaps[best].as_if(False)),
        reading is not None,
        _shown(reading.value if reading else {}, question),
        _shown(references[best], question),
        reading.evidence if reading else "",
        Texts(reading.value if reading else None, references),
    )


def _says_nothing(reply: str) -> bool:
    return is_refusal(reply) or is_error_message(reply)


def _several(texts: object) -> list[object]:
    return [one for one in (texts if isinstance(texts, list) else [texts]) if not is_blank(one)]


def _shown(sections: Sections, question: Question) -> object:
    return sections if question.kind is Kind.SECTIONS else sections.get("", "")
