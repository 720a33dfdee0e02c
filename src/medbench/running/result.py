"""What follows the asking: the zip, its check, the scores, and the account of the run."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from medbench.asking.folder import RunFolder
from medbench.checking.results import Check
from medbench.errors import InputError
from medbench.reply import Stop
from medbench.running.jobs import remaining
from medbench.scoring.results import Scores
from medbench.suites.answers import load_answers
from medbench.suites.atomic import write_file
from medbench.suites.problems import describe_lines
from medbench.suites.records import encode_record
from medbench.suites.run_format import ALL_CUT, JOURNAL, REPORT, SCORES, may_be_all_reasoning
from medbench.suites.submission import submission_name, write_submission
from medbench.suites.suite import Suite

_COMMONEST_ERRORS = 3


@dataclass(frozen=True, kw_only=True)
class RunResult:
    folder: Path
    model: str
    rows: int
    asked: int
    """Rows asked in this call; the others were in the folder already, or were left out."""
    remaining: dict[str, int]
    """Rows that a resume could answer, by dataset: failed, or left out."""
    failed: int
    cut: int
    filtered: int
    too_long: int
    empty: int
    prompt_tokens: int
    completion_tokens: int
    submission: Path | None
    check: Check | None
    """Of the submission, if one was packed."""
    scores: Scores | None
    """For a wholly labelled suite, once the chosen datasets are answered."""
    notes: list[str]
    """Settings that had to be changed, the commonest errors, and what was not scored."""

    @property
    def complete(self) -> bool:
        return not self.remaining


def close_run(
    folder: RunFolder, whole: Suite, chosen: Suite, asked: int, allow_incomplete: bool
) -> RunResult:
    journal = folder.journal
    left = Counter(job.file.name for job in remaining(whole, journal, folder.manifest.settings["max_tokens"]))
    notes = _notes(folder)
    submission = folder.path / submission_name(whole) if not left or allow_incomplete else None
    scores = None
    if left:
        folder.remove_results()
    if submission:
        write_submission(submission, whole, journal.answer_to)
    stops = Counter(entry.stop for entry in journal.entries.values())
    empty = sum(entry.stop is Stop.DONE and entry.is_empty for entry in journal.entries.values())
    # The check and the scorer read the files for themselves, and on a large suite need the room.
    journal.entries.clear()
    to_score = chosen if left else whole
    if to_score.is_labelled and (allow_incomplete or not left.keys() & to_score.files.keys()):
        scores = _score(folder, to_score, notes)
    return RunResult(
        folder=folder.path,
        model=folder.manifest.model,
        rows=whole.row_count,
        asked=asked,
        remaining=dict(left),
        failed=stops[Stop.FAILED],
        cut=stops[Stop.CUT],
        filtered=stops[Stop.FILTERED],
        too_long=stops[Stop.TOO_LONG],
        empty=empty,
        prompt_tokens=journal.prompt_tokens,
        completion_tokens=journal.completion_tokens,
        submission=submission,
        check=_check(submission, whole) if submission else None,
        scores=scores,
        notes=notes + _unknown_datasets(whole, scores),
    )


def _check(submission: Path, suite: Suite) -> Check:
    # The parsers are slow to import, and a run that packs no zip does not need them.
    from medbench.checking.checker import check_answers

    return check_answers(suite, load_answers(submission, suite))


def _score(folder: RunFolder, suite: Suite, notes: list[str]) -> Scores | None:
    # The run of a download, which is not scored, need not wait for numpy.
    from medbench.reports.html.report import write_report
    from medbench.scoring.scope import scope_of
    from medbench.scoring.scorer import evaluate

    try:
        evaluation = evaluate(scope_of(suite, None), load_answers(folder.path, suite))
    except InputError as error:
        # The run itself is sound, and `score` can follow once the suite is mended.
        for name in (SCORES, REPORT):
            (folder.path / name).unlink(missing_ok=True)
        notes.append(f"Not scored: {error}.")
        return None
    write_file(folder.path / SCORES, encode_record(evaluation.scores.to_dict(), indent=2))
    write_report(folder.path / REPORT, {folder.manifest.model: evaluation})
    return evaluation.scores


def _notes(folder: RunFolder) -> list[str]:
    notes = [f"Adjusted: {adjustment}" for adjustment in folder.manifest.adjustments]
    if may_be_all_reasoning(folder.manifest, folder.journal):
        notes.append(ALL_CUT)
    if folder.earlier and folder.earlier.base_url != folder.manifest.base_url:
        notes.append(
            f"Earlier replies came from {folder.earlier.base_url}; it must have served the same model."
        )
    if lines := folder.journal.damaged_lines:
        notes.append(f"{folder.path / JOURNAL}: {describe_lines(lines)}: damaged, and passed over.")
    errors = Counter(entry.error for entry in folder.journal.entries.values() if entry.stop is Stop.FAILED)
    return notes + [
        f"{count:,} failed with: {error}" for error, count in errors.most_common(_COMMONEST_ERRORS)
    ]


def _unknown_datasets(suite: Suite, scores: Scores | None) -> list[str]:
    known = suite.layout.landmarks
    unknown = [name for name, file in suite.files.items() if file.dataset is None and name not in known]
    return [f"Not in the catalog, so not scored: {', '.join(unknown)}."] if unknown and not scores else []
