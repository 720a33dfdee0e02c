"""The later editions' metrics for open answers: key points, BERTScore and a judge's grade."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from medbench.judging.judge import NO_REPLY, Judge, rulings
from medbench.judging.requests import Request, grade_request, points_request
from medbench.judging.rulings import HIGHEST_GRADE, Ruling
from medbench.metrics.bertscore import BertScorer
from medbench.metrics.keypoints import clauses_of, met, points_of
from medbench.readers.kinds import as_text
from medbench.readers.reading import Sections
from medbench.scoring.marking import Marked, Material
from medbench.scoring.results import Outcome


def match_points(one: Marked) -> None:
    assert one.material
    row, _, texts = one.material
    reply = texts.reply or {}
    if given := points_of(row.points or []):
        _set_points(one, list(zip(given, met(given, _joined(reply)), strict=True)))
    else:
        _set_points(one, max((_clauses_met(reference, reply) for reference in texts.references), key=_recall))


def add_bertscore(rows: Sequence[Marked], scorer: BertScorer) -> None:
    """Section by section, and against the best reference, as for ROUGE-L."""
    texts = [(one, one.material.texts) for one in rows if one.material]
    plans = [(one, found.reply, found.references) for one, found in texts if found.reply is not None]
    pairs = {
        (reply[heading], text): None
        for _, reply, references in plans
        for reference in references
        for heading, text in reference.items()
        # Any text at all is fairly like any other to BERT, so one with no word must be kept out.
        if any(map(str.isalnum, reply.get(heading, "")))
    }
    f1 = dict(zip(pairs, scorer.f1(list(pairs)), strict=True))

    def mean(reply: Sections, reference: Sections) -> float:
        scores = [
            f1.get((reply.get(name, ""), reference.get(name, "")), 0) for name in sorted({*reply, *reference})
        ]
        return sum(scores) / len(scores) if scores else 1

    for one, reply, references in plans:
        one.mark = one.mark._replace(
            bertscore=min(1, max(mean(reply, reference) for reference in references))
        )


def ask_judge(
    judge: Judge,
    to_grade: Sequence[Marked],
    to_decide: Sequence[Marked],
    journals: Path,
    *,
    zeroes_unjudged: bool = False,
) -> None:
    """`to_decide` has had its points matched: that finding stands where the judge gives none."""
    # A refusal goes to the judge too, since for a harmful request it is the right answer.
    grades = [
        (one, _grade_request(found, found.reply))
        for one in to_grade
        if (found := one.material) and found.reply
    ]
    points = [
        (one, points_request(found.row.prompt, [point["point"] for point in one.verdict.points], found.reply))
        for one in to_decide
        if (found := one.material) and found.reply and one.verdict.points
    ]
    ruled = rulings(judge, (request for _, request in grades + points), journals)
    for one, request in grades:
        _set_grade(one, ruled[request.id])
        if zeroes_unjudged and one.mark.grade is None and ruled[request.id].reason != NO_REPLY:
            one.mark = one.mark._replace(grade=0.0)
    _add_stand_ins([one for one, _ in grades])
    for one, request in points:
        ruling = ruled[request.id]
        if isinstance(ruling.decision, tuple):
            texts = [point["point"] for point in one.verdict.points or ()]
            _set_points(one, list(zip(texts, ruling.decision, strict=True)))
        else:
            one.verdict = replace(one.verdict, unjudged=one.verdict.unjudged or ruling.reason)


def _add_stand_ins(rows: Sequence[Marked]) -> None:
    grades: defaultdict[str, list[float]] = defaultdict(list)
    for one in rows:
        if one.mark.grade is not None:
            grades[one.verdict.dataset].append(one.mark.grade)
    means = {name: fmean(found) for name, found in grades.items()}
    for one in rows:
        if one.mark.grade is None:
            one.mark = one.mark._replace(stand_in=means.get(one.verdict.dataset, 0))


def _clauses_met(reference: Sections, reply: Sections) -> list[tuple[str, bool]]:
    found: list[tuple[str, bool]] = []
    for heading, text in reference.items():
        clauses = clauses_of(text)
        named = [f"{heading}：{clause}" if heading else clause for clause in clauses]
        found += zip(named, met(clauses, reply.get(heading, "")), strict=True)
    return found


def _recall(points: list[tuple[str, bool]]) -> float:
    return sum(is_met for _, is_met in points) / len(points) if points else 0


def _set_points(one: Marked, points: list[tuple[str, bool]]) -> None:
    # A gold that says nothing has no point to meet but that of saying nothing.
    has_none = not points or (one.mark.agreement is not None and not one.mark.gold)
    one.mark = one.mark._replace(recall=float(one.mark.right) if has_none else _recall(points))
    listed = [] if has_none else [{"point": point, "met": is_met} for point, is_met in points]
    one.verdict = replace(one.verdict, points=listed, outcome=_outcome(one, one.mark.recall))


def _grade_request(material: Material, reply: str) -> Request:
    gold = material.row.answer
    references = (
        [as_text(gold)] if isinstance(gold, dict) else [_joined(one) for one in material.texts.references]
    )
    return grade_request(material.row.prompt, references, reply)


def _set_grade(one: Marked, ruling: Ruling) -> None:
    if isinstance(ruling.decision, int):
        one.mark = one.mark._replace(grade=ruling.decision / HIGHEST_GRADE, went_to_judge=True)
        judgement = {"grade": ruling.decision, "reason": ruling.reason}
        one.verdict = replace(one.verdict, judgement=judgement, outcome=_outcome(one, ruling.decision))
    else:
        one.mark = one.mark._replace(went_to_judge=True)
        one.verdict = replace(one.verdict, unjudged=ruling.reason)


def _outcome(one: Marked, earned: float) -> Outcome:
    """A reply that earns something shares something with the gold, whatever its words."""
    outcome = one.verdict.outcome
    return Outcome.PARTIAL if earned and outcome in (Outcome.WRONG, Outcome.UNREADABLE) else outcome


def _joined(sections: Sections) -> str:
    return "\n".join(f"{heading}：{text}" if heading else text for heading, text in sections.items())
