"""Marks one row: reads the gold, reads the reply, and names the outcome."""

from dataclasses import dataclass

from medbench.catalog import Kind
from medbench.errors import InputError
from medbench.metrics.metric import Mark
from medbench.metrics.overlap import Tokens, overlap
from medbench.question import Question
from medbench.readers.asides.error_messages import is_error_message
from medbench.readers.folding import fold
from medbench.readers.kinds import TEXT_KINDS, as_text, read_items, read_text
from medbench.readers.labels import candidate_labels
from medbench.readers.reading import Item, Items, Sections
from medbench.readers.reasoning import without_reasoning
from medbench.readers.residue import without_residue
from medbench.readers.text import is_refusal, tokens
from medbench.reply import Stop
from medbench.scoring.results import Outcome, Verdict
from medbench.suites.answers import Answer
from medbench.suites.rows import Row, is_blank
from medbench.suites.suite import QuestionFile

_NO_REPLY = {Stop.FAILED: Outcome.FAILED, Stop.TOO_LONG: Outcome.FAILED, Stop.FILTERED: Outcome.FILTERED}
_ALL_OR_NOTHING = (Kind.OPTION, Kind.LABEL)


class _UnreadableGold(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Compared:
    mark: Mark
    is_readable: bool
    read: object
    gold: object
    evidence: str


def mark_row(file: QuestionFile, number: int, answer: Answer | None) -> tuple[Mark, Verdict]:
    row = file.rows[number - 1]
    question = row.question(file.dataset)
    reply, is_cut = visible_reply(answer)
    try:
        compare = _compare_texts if question.kind in TEXT_KINDS else _compare_items
        compared = compare(reply, _gold_of(row), question)
    except _UnreadableGold:
        shown = as_text(_gold_of(row))[:60]
        raise InputError(
            f"{file.where}: line {row.line}: the gold {shown!r} is not readable as {question.kind}"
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
    return compared.mark, Verdict(file.name, number, outcome, compared.read, compared.gold, compared.evidence)


def visible_reply(answer: Answer | None) -> tuple[object, bool]:
    """What there is to read, or None; and whether the reply was cut."""
    if answer is None or answer.stop in _NO_REPLY:
        return None, False
    value, is_cut = answer.value, answer.stop is Stop.CUT
    if isinstance(value, str):
        value, ends_in_reasoning, _ = without_reasoning(value)
        value, is_cut = without_residue(value), is_cut or ends_in_reasoning
    return None if is_blank(value) else value, is_cut


def _gold_of(row: Row) -> object:
    if isinstance(row.answer, str):
        return without_residue(without_reasoning(row.answer).text)
    if row.answer is not None:
        return row.answer
    return "\n".join(map(as_text, row.points)) if isinstance(row.points, list) else row.points


def _compare_items(reply: object, gold: object, question: Question) -> _Compared:
    gold_reading = read_items(gold, question)
    if gold_reading is None:
        raise _UnreadableGold
    reading = None if reply is None else read_items(reply, question)
    wanted = _stated(gold_reading.value, question)
    read = _stated(reading.value, question) if reading else frozenset()
    mark = Mark(reading is not None and read == wanted, read, wanted)
    evidence = reading.evidence if reading else ""
    return _Compared(mark, reading is not None, _listed(read, question), _listed(wanted, question), evidence)


def _stated(items: Items, question: Question) -> Items:
    """A field that is called unknown is no item, or a blank form would earn."""
    return frozenset(item for item in items if item[1]) if question.kind is Kind.FIELDS else items


def _listed(items: Items, question: Question) -> list[object]:
    spelled = (
        {fold(label): label for label in candidate_labels(question)} if question.kind is Kind.LABEL else {}
    )

    def shown(item: Item) -> object:
        return spelled.get(item, item) if isinstance(item, str) else [shown(part) for part in item]

    return [shown(item) for item in sorted(items, key=str)]


def _compare_texts(reply: object, gold: object, question: Question) -> _Compared:
    readings = [read_text(reference, question) for reference in _references(gold)]
    references = [reading.value for reading in readings if reading]
    if not references or len(references) < len(readings):
        raise _UnreadableGold
    wanted = [_tokenised(reference) for reference in references]
    # Of a list of replies only the first counts: the best of many would reward hedging.
    replies = [] if reply is None else _references(reply)
    reading = read_text(replies[0], question) if replies else None
    read = _tokenised(reading.value) if reading else {}
    right = reading is not None and read in wanted
    if reading and not right and question.kind is Kind.TEXT and _says_nothing(reading.evidence):
        reading, read = None, {}
    overlaps = [overlap(read, reference) for reference in wanted]
    best = max(range(len(wanted)), key=lambda index: (overlaps[index].rouge_l, overlaps[index].matches))
    mark = Mark(right, overlap=overlaps[best] if reading else overlaps[best].as_if(False))
    shown_read = _shown(reading.value if reading else {}, question)
    evidence = reading.evidence if reading else ""
    return _Compared(mark, reading is not None, shown_read, _shown(references[best], question), evidence)


def _says_nothing(reply: str) -> bool:
    return is_refusal(reply) or is_error_message(reply)


def _references(gold: object) -> list[object]:
    return [one for one in gold if not is_blank(one)] if isinstance(gold, list) else [gold]


def _tokenised(sections: Sections) -> Tokens:
    return {heading: found for heading, text in sections.items() if (found := tokens(text))}


def _shown(sections: Sections, question: Question) -> object:
    return sections if question.kind is Kind.SECTIONS else sections.get("", "")
