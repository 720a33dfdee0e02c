"""What a run returns."""

from dataclasses import dataclass
from pathlib import Path

from medbench.checking.results import Check
from medbench.scoring.results import Scores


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
