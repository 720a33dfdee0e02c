"""Drafts to labelled rows: the gold checked and stored as a value, and a prompt around the question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from medbench.building.drafts import Draft, Skip
from medbench.building.gold import stored_gold
from medbench.building.offers import with_candidates
from medbench.building.prompts import compose, lettered
from medbench.catalog import Dataset, Kind
from medbench.extraction.folding import fold
from medbench.question import Question
from medbench.readers.kinds import as_text, read_items
from medbench.readers.options import options_of
from medbench.suites.rows import is_blank

_OPTION_KINDS = (Kind.OPTION, Kind.OPTIONS)
_MARKED_OPTION = re.compile(
    r"[(（【\[](?:正确|(?:正确|标准|参考)?答案)[)）】\]]|答案[:：]|(?<=\w{2})\s*[✓✔√]$"
)


def label(drafts: Sequence[Draft], dataset: Dataset) -> Iterator[tuple[Draft, dict[str, Any]] | Skip]:
    """Each draft with its row, less `other`; or why it has none."""
    checked = [_checked(draft, dataset) for draft in drafts]
    yield from (one for one in checked if isinstance(one, Skip))
    for draft in with_candidates([one for one in checked if isinstance(one, Draft)], dataset.kind):
        question = _question(draft, dataset)
        if fault := _offer_fault(draft, question):
            yield draft.skipped(fault)
            continue
        row = {"question": question.prompt, "options": list(question.options) or None, "answer": draft.answer}
        yield draft, {**row, "points": list(draft.points)} if draft.points else row


def _checked(draft: Draft, dataset: Dataset) -> Draft | Skip:
    options = (
        tuple(" ".join(option.split()) for option in draft.options) if dataset.kind in _OPTION_KINDS else ()
    )
    draft = replace(draft, text=draft.text.strip(), options=options)
    if fault := _question_fault(draft, dataset.kind):
        return draft.skipped(fault)
    if is_blank(draft.answer):
        has_points = draft.points and dataset.kind is Kind.TEXT
        return replace(draft, answer="\n".join(draft.points)) if has_points else draft.skipped("no answer")
    gold = stored_gold(draft.answer, _question(draft, dataset))
    shown = as_text(draft.answer)[:40]
    if gold is None:
        what = "one of the options" if options else f"an answer of the kind `{dataset.kind}`"
        return draft.skipped(f"the answer {shown!r} is not {what}")
    if options and not set(filter(str.isalpha, str(gold))) <= set(ascii_uppercase[: len(options)]):
        return draft.skipped(f"the answer {shown!r} is beyond the {len(options)} options")
    if options and (mark := _answer_mark(draft, str(gold))):
        return draft.skipped(f"the question gives its answer away, with {mark!r}; remove that")
    if dataset.kind is Kind.LABEL and not (isinstance(gold, list) and len(gold) == 1):
        return draft.skipped(f"the answer {shown!r} is not one label")
    return replace(draft, answer=gold)


def _answer_mark(draft: Draft, gold: str) -> str | None:
    """Question banks often keep the answer in the stem's blank, or beside an option."""
    letters = "[ ,，、]*".join(filter(str.isalpha, gold))
    in_stem = re.search(
        rf"[(（]\s*{letters}\s*[)）][\s。:：]*$|答案[】\]]?[是为:：\s]*{letters}(?![A-Za-z])", draft.text
    )
    in_options = (_MARKED_OPTION.search(option) for option in draft.options)
    return next((found[0] for found in (in_stem, *in_options) if found), None)


def _question_fault(draft: Draft, kind: Kind) -> str | None:
    if not draft.text:
        return "no question"
    if kind not in _OPTION_KINDS:
        return None
    if not 2 <= len(draft.options) <= len(ascii_uppercase):
        return f"{len(draft.options)} options were found, where 2 to 26 are needed"
    if "" in draft.options:
        return f"option {ascii_uppercase[draft.options.index('')]} is empty"
    return None


def _question(draft: Draft, dataset: Dataset) -> Question:
    has_several_right = dataset.kind is Kind.OPTION and "," in str(draft.answer)
    prompt = compose(dataset, draft, has_several_right)
    return Question(prompt, dataset.kind, tuple(lettered(draft.options)), dataset.sections)


def _offer_fault(draft: Draft, question: Question) -> str | None:
    """A question that no reply could get right must not enter a suite."""
    if draft.options and len(options_of(question)) != len(draft.options):
        return "its options cannot be told apart"
    if draft.candidates and question.kind in (Kind.LABEL, Kind.DEPARTMENTS, Kind.TERMS):
        names = [part for name in draft.candidates for part in name.split("##")]
        if isinstance(draft.answer, list) and all(name in names for name in draft.answer):
            return None
        gold, offered = read_items(draft.answer, question), read_items(names, question)
        if gold is None or offered is None or not gold.value <= offered.value:
            return f"the answer {as_text(draft.answer)[:40]} is not among its candidates"
    return None


def has_like_options(draft: Draft) -> bool:
    return len(set(map(fold, draft.options))) < len(draft.options)
