"""The candidates that a prompt offers, where the source file has none."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import fuzz, process

from medbench.building.drafts import Draft
from medbench.catalog import Kind
from medbench.extraction.folding import fold
from medbench.question import Question
from medbench.readers.faults import FAULT_TYPES, read_faults
from medbench.readers.labels import CRITERIA_LABELS
from medbench.readers.prognosis import OUTCOMES

TERM_CANDIDATES = 6
_FEWEST_DEPARTMENTS = 10
_DEPARTMENTS = (
    "心血管内科 呼吸内科 消化内科 神经内科 内分泌科 肾内科 血液科 感染科 普外科 骨科 "
    "泌尿外科 妇科 儿科 眼科 耳鼻咽喉科 口腔科 皮肤科 精神心理科"
)
_CRITERIA = {
    fold(name)
    for english, chinese in CRITERIA_LABELS.items()
    for name in (english, chinese, chinese.partition("(")[0])
}


def with_candidates(drafts: Sequence[Draft], kind: Kind) -> list[Draft]:
    """Each draft's gold must be a JSON value already. Lists are sorted, so their order tells nothing."""
    if kind is Kind.FIELDS:
        return [replace(draft, candidates=draft.candidates or tuple(_names(draft))) for draft in drafts]
    if kind is Kind.TERMS:
        pool = _distinct("##".join(_names(draft)) for draft in drafts)
        return [replace(draft, candidates=draft.candidates or _terms(draft, pool)) for draft in drafts]
    if kind is Kind.PROGNOSIS:
        return [replace(draft, candidates=draft.candidates or OUTCOMES) for draft in drafts]
    if kind is Kind.FAULTS:
        types = _fault_types(drafts)
        return [replace(draft, candidates=draft.candidates or types) for draft in drafts]
    if kind not in (Kind.LABEL, Kind.DEPARTMENTS):
        return list(drafts)
    used = _distinct(name for draft in drafts for name in _names(draft))
    shared = _labels(used) if kind is Kind.LABEL else _departments(used)
    return [replace(draft, candidates=draft.candidates or shared) for draft in drafts]


def _names(draft: Draft) -> list[str]:
    return (
        [str(name) for name in draft.answer] if isinstance(draft.answer, list | dict) else [str(draft.answer)]
    )


def _distinct(names: Iterable[str]) -> list[str]:
    return sorted({fold(name): name for name in sorted(names) if name}.values())


def _labels(used: list[str]) -> tuple[str, ...]:
    """All 44 trial criteria, unless the file has labels of its own."""
    return tuple(sorted(CRITERIA_LABELS) if all(fold(name) in _CRITERIA for name in used) else used)


def _fault_types(drafts: Sequence[Draft]) -> tuple[str, ...]:
    """The platform's eight, and any of the file's own."""
    readings = (read_faults(draft.answer, Question("", Kind.FAULTS)) for draft in drafts)
    used = [str(name) for reading in readings if reading for name in reading.value]
    return tuple(_distinct([*FAULT_TYPES, *used]))


def _departments(used: list[str]) -> tuple[str, ...]:
    """A short list would give the answers away, so it gains departments unlike any in it."""
    if len(used) >= _FEWEST_DEPARTMENTS:
        return tuple(used)
    telling = set("".join(used)) - set("科内外")
    return tuple(sorted([*used, *(name for name in _DEPARTMENTS.split() if not telling & set(name))]))


def _terms(draft: Draft, pool: list[str]) -> tuple[str, ...]:
    """The gold among other rows' answers that look like this diagnosis.

    Like the diagnosis and not like the gold, or the gold would be the candidate most like the others.
    """
    gold = {fold(name) for name in _names(draft)}
    offered = {frozenset(gold): "##".join(_names(draft))}
    nearest = [
        found[0] for found in process.extract(draft.text, pool, scorer=fuzz.ratio, limit=20 * TERM_CANDIDATES)
    ]
    # Of as many terms as the gold first, or its length would give it away.
    for candidate in sorted(nearest, key=lambda one: abs(one.count("##") + 1 - len(gold))):
        terms = frozenset(map(fold, candidate.split("##")))
        if len(offered) < TERM_CANDIDATES and not terms & gold:
            offered.setdefault(terms, candidate)
    return tuple(sorted(name for name in offered.values() if name))
