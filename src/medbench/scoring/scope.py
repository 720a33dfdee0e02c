"""What of a suite can be scored, and whether the answers are answers to it."""

from collections import defaultdict
from dataclasses import dataclass

from medbench.catalog import DATASETS, EDITIONS, Dataset
from medbench.errors import InputError
from medbench.suites.answers import Answers
from medbench.suites.suite import QuestionFile, Suite


@dataclass(frozen=True)
class Scope:
    suite: Suite
    edition: str
    scored: list[tuple[QuestionFile, Dataset]]
    """In the catalog's order."""
    not_scored: dict[str, str]

    @property
    def absent(self) -> list[str]:
        """The edition's datasets that are not scored."""
        present = {dataset.name for _, dataset in self.scored}
        return [name for name, one in DATASETS.items() if self.edition in one.metrics and name not in present]


def scope_of(suite: Suite, edition: str | None) -> Scope:
    edition = edition or suite.edition
    if edition not in EDITIONS:
        raise InputError(f"no edition {edition!r}; choose from {', '.join(EDITIONS)}")
    if not any(row.has_gold for file in suite.files.values() for row in file.rows):
        raise InputError(
            f"{suite.where}: this suite's answers are hidden, so it cannot be scored here; upload the zip "
            "that `medbench run` packs to the MedBench platform, or score a labelled suite, such as `sample`"
        )
    if not any(edition in dataset.metrics for dataset in DATASETS.values()):
        raise InputError(
            f"edition {edition} cannot be scored yet; `--edition v1` scores the datasets that v1 has"
        )
    reasons = {name: reason for name, file in suite.files.items() if (reason := _obstacle(file, edition))}
    scored = [
        (suite.files[name], one) for name, one in DATASETS.items() if name in suite.files.keys() - reasons
    ]
    if not scored:
        raise InputError(f"{suite.where}: nothing can be scored: {'; '.join(describe_not_scored(reasons))}")
    return Scope(suite, edition, scored, reasons)


def describe_not_scored(reasons: dict[str, str]) -> list[str]:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, reason in reasons.items():
        names[reason].append(name)
    return [f"{', '.join(group)} ({reason})" for reason, group in names.items()]


def ensure_answers_fit(scope: Scope, answers: Answers) -> None:
    """Refuses what would otherwise come out as a confident 0."""
    suite = scope.suite
    if not answers.files and answers.unused:
        unparsed = f"; {answers.problems[0]}" if answers.problems else ""
        raise InputError(
            f"{answers.where}: answers {', '.join(answers.unused)}, but no dataset of {suite.where}{unparsed}"
        )
    scored = [file.name for file, _ in scope.scored]
    for name in filter(answers.files.__contains__, scored):
        found = answers.files[name]
        matched = sum(answer is not None for answer in found.answers)
        if 2 * matched < len(found.answers) and len(found.strangers) > matched:
            line = found.strangers[0].line
            raise InputError(
                f"{found.where}: {f'line {line}: ' if line else ''}these are answers to other questions: "
                f"{len(found.strangers):,} are not in {suite.files[name].where}, and {matched:,} are"
            )
    if answers.is_void(scored):
        places = {found.where for found in answers.files.values()}
        damage = next((problem for problem in answers.problems if problem.file in places), None)
        if not any(any(found.answers) for found in answers.files.values()):
            raise InputError(
                f"{damage}; no answer could be read" if damage else f"{answers.where}: holds no rows"
            )
        raise InputError(
            f"{answers.where}: holds no answer to the labelled questions; are the arguments swapped? "
            "The suite with the gold comes first"
        )


def _obstacle(file: QuestionFile, edition: str) -> str | None:
    if file.dataset is None:
        return "not in the catalog; a file's name says which dataset it is"
    if edition not in file.dataset.metrics:
        return f"not in edition {edition}"
    bare = [row.line for row in file.rows if not row.has_gold]
    if len(bare) == len(file.rows):
        return "no gold"
    return f"{len(bare)} of {len(file.rows)} rows have no gold, first at line {bare[0]}" if bare else None
