"""Answers from a run's folder, a submission or answered files, laid against a suite's rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from medbench.errors import InputError
from medbench.reply import Reply, Stop
from medbench.suites.containers import RUN_MANIFEST, Container, Member, open_container
from medbench.suites.encodings import decode
from medbench.suites.layouts import dataset_files
from medbench.suites.matching import Key, Match, match
from medbench.suites.problems import Problem
from medbench.suites.records import Damage, parse_records
from medbench.suites.rows import Row, fault_of, is_blank
from medbench.suites.run_format import JOURNAL, Entry, is_run_folder, read_journal, read_manifest
from medbench.suites.suite import QuestionFile, StrPath, Suite, locate


@dataclass(frozen=True, slots=True)
class Answer:
    value: object
    """The raw reply, a JSON value, or None."""
    line: int | None
    stop: Stop = Stop.DONE
    row: Row | None = None
    """As it was in an answered file. A run's journal has none."""
    reply: Reply | None = None
    """As it is in a run's journal, with any error and reasoning that came apart."""


@dataclass(frozen=True)
class AnswerFile:
    where: str
    answers: list[Answer | None]
    """One for each of the suite's rows, in its order."""
    strangers: list[Answer]
    """Answers to questions that the suite does not have."""
    is_reordered: bool
    member: Member | None


@dataclass(frozen=True)
class Spent:
    """What a run cost."""

    prompt_tokens: int
    completion_tokens: int
    seconds: float


@dataclass
class Answers:
    where: str
    name: str
    """The run's model, or else the file's or folder's name."""
    path: Path
    spent: Spent | None = None
    container: Container | None = None
    files: dict[str, AnswerFile] = field(default_factory=dict)
    """By the suite's name for the dataset. A dataset with no file is absent."""
    problems: list[Problem] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    """Datasets answered here that the suite does not have."""

    def of(self, file: QuestionFile) -> list[Answer | None]:
        return self.files[file.name].answers if file.name in self.files else [None] * len(file.rows)

    def is_void(self, datasets: Iterable[str]) -> bool:
        """Whether no row of these datasets has an answer, or a reason for having none."""
        found = (answer for name in datasets if name in self.files for answer in self.files[name].answers)
        return all(not answer or (is_blank(answer.value) and answer.stop is Stop.DONE) for answer in found)


def load_answers(source: StrPath, suite: Suite) -> Answers:
    path = locate(source)
    if path.name in (JOURNAL, RUN_MANIFEST) and is_run_folder(path.parent):
        path = path.parent
    answers = Answers(str(source), path.resolve().stem if path.is_file() else path.resolve().name, path)
    if is_run_folder(path):
        _add_run(answers, path, suite)
    else:
        _add_files(answers, path, suite)
    return answers


def _add_run(answers: Answers, folder: Path, suite: Suite) -> None:
    manifest, journal, where = read_manifest(folder), read_journal(folder), str(folder / JOURNAL)
    answers.name = manifest.model
    answers.spent = Spent(journal.prompt_tokens, journal.completion_tokens, manifest.seconds)
    answers.problems += [
        Problem("warning", None, where, line, "a damaged entry, passed over")
        for line in journal.damaged_lines
    ]
    by_dataset: defaultdict[str, list[Entry]] = defaultdict(list)
    for _, entry in sorted(journal.entries.items()):
        by_dataset[entry.dataset].append(entry)
    for name, entries in by_dataset.items():
        file = _file_named(name, suite)
        if file is None:
            answers.unused.append(name)
            continue
        found = [
            Answer(journal.text_of(entry.reply), None, entry.reply.stop, reply=entry.reply)
            for entry in entries
        ]
        if name in manifest.suite and manifest.suite[name].sha256 == file.fingerprint:
            index_of = {entry.row: index for index, entry in enumerate(entries)}
            matched = Match([index_of.get(row) for row in range(1, len(file.rows) + 1)], [], [])
        else:
            matched = match(_keys(file.rows), [(entry.digest, entry.id) for entry in entries])
        _place(answers, file, f"{where} ({name})", found, matched)


def _add_files(answers: Answers, path: Path, suite: Suite) -> None:
    container = answers.container = open_container(path)
    if any(member.path.name == RUN_MANIFEST for member in container.members):
        raise InputError(f"{path}: this is a zipped run's folder; unpack it, or give the submission zip")
    for name, member in dataset_files(container).items():
        file = _file_named(name, suite)
        if file is None and not container.is_single_file:
            answers.unused.append(name)
            continue
        rows, damage = _read_rows(member)
        keys = _keys(rows)
        file = file or _file_asking(keys, suite)
        if file is None:
            answers.unused.append(name)
            answers.problems += [Problem("error", None, member.where, d.line, d.cause) for d in damage]
            continue
        answers.problems += [Problem("error", file.name, member.where, d.line, d.cause) for d in damage]
        found = [Answer(row.answer, row.line, row=row) for row in rows]
        _place(answers, file, member.where, found, match(_keys(file.rows), keys), member)
        if added := _keys_added_to_gold(file, rows):
            message = (
                f"every `answer` is the gold itself; if the replies are in `{added[0]}`, they were not read"
            )
            answers.problems.append(Problem("warning", file.name, member.where, None, message))


def _keys_added_to_gold(file: QuestionFile, rows: list[Row]) -> list[str]:
    """Other harnesses copy the labelled row, and put the reply beside the gold."""
    if not file.is_labelled or [row.answer for row in rows] != [row.answer for row in file.rows]:
        return []
    return [key for key in rows[0].fields if key not in file.rows[0].fields]


def _read_rows(member: Member) -> tuple[list[Row], list[Damage]]:
    rows, damage = [], []
    for found in parse_records(decode(member.read()), member.where):
        if isinstance(found, Damage):
            damage.append(found)
        elif fault := fault_of(found.fields):
            damage.append(Damage(found.line, fault))
        else:
            rows.append(Row(found.line, found.fields))
    return rows, damage


def _place(
    answers: Answers,
    file: QuestionFile,
    where: str,
    found: list[Answer],
    matched: Match,
    member: Member | None = None,
) -> None:
    placed = [None if index is None else found[index] for index in matched.answer_of_row]
    order = [index for index in matched.answer_of_row if index is not None]
    strangers = [found[index] for index in matched.strangers]
    answers.files[file.name] = AnswerFile(where, placed, strangers, order != sorted(order), member)
    for indexes, message in (
        (matched.strangers, "the question is changed, or is not in the suite"),
        (matched.repeats, "an extra answer to a row that has one; the first stands"),
    ):
        answers.problems += [Problem("error", file.name, where, found[i].line, message) for i in indexes]
    answers.problems += [
        Problem("error", file.name, file.where, row.line, f"missing from {where}")
        for row, answer in zip(file.rows, placed, strict=True)
        if answer is None
    ]


def _keys(rows: list[Row]) -> list[Key]:
    return [(row.digest, row.id) for row in rows]


def _file_named(name: str, suite: Suite) -> QuestionFile | None:
    return next((file for file in suite.files.values() if file.name.casefold() == name.casefold()), None)


def _file_asking(keys: list[Key], suite: Suite) -> QuestionFile | None:
    """The dataset that a lone file of some other name answers."""
    digests = {digest for digest, _ in keys}
    shared = {name: sum(row.digest in digests for row in file.rows) for name, file in suite.files.items()}
    best = max(shared, key=shared.__getitem__)
    return suite.files[best] if shared[best] else None
