"""Whether the files are laid out and saved as the platform's are: it may read fewer forms than we do."""

import codecs
import json
from collections.abc import Iterator
from pathlib import PurePosixPath

from medbench.suites.answers import AnswerFile, Answers
from medbench.suites.containers import Container, Member
from medbench.suites.encodings import encoding_of
from medbench.suites.layouts import EXAMPLE_FILE
from medbench.suites.problems import Problem
from medbench.suites.suite import QuestionFile, Suite


def packaging_problems(suite: Suite, answers: Answers) -> Iterator[Problem]:
    for name, file in suite.files.items():
        found = answers.files.get(name)
        if found is None:
            yield Problem("error", name, answers.where, None, f"no file for {name}")
        elif found.member:
            yield from _saving_problems(file, found, found.member)
    for name in answers.unused:
        yield Problem(
            "error", name, answers.where, None, f"an extra file, for {name}, which the suite does not have"
        )
    if answers.container and not answers.container.is_single_file:
        yield from _layout_problems(suite, answers, answers.container)


def _layout_problems(suite: Suite, answers: Answers, container: Container) -> Iterator[Problem]:
    layout = suite.layout
    paths = {name: found.member.path for name, found in answers.files.items() if found.member}
    # A folder is yet to be zipped, so it may have any name, but its files must lie together.
    folder = PurePosixPath(layout.folder)
    if paths and not container.is_zip:
        folder = min((path.parent for path in paths.values()), key=lambda parent: len(parent.parts))
    misplaced = {name: path for name, path in paths.items() if path != folder / f"{name}{layout.suffix}"}
    if misplaced:
        name, path = next(iter(misplaced.items()))
        others = f", and likewise {len(misplaced) - 1} more" if len(misplaced) > 1 else ""
        message = f"not the platform's layout: {path} must be {layout.folder}/{name}{layout.suffix}{others}"
        yield Problem("error", None, answers.where, None, message)
    if any(member.path.name == EXAMPLE_FILE for member in container.members):
        yield Problem(
            "error", None, answers.where, None, f"an extra file: {EXAMPLE_FILE} is not to be submitted"
        )


def _saving_problems(file: QuestionFile, found: AnswerFile, member: Member) -> Iterator[Problem]:
    def problem(line: int | None, message: str) -> Problem:
        return Problem("error", file.name, found.where, line, message)

    data = member.read()
    encoding = "UTF-8 with a byte-order mark" if data.startswith(codecs.BOM_UTF8) else encoding_of(data)
    if encoding != "utf-8":
        yield problem(None, f"saved as {encoding}; the platform's files are plain UTF-8")
        return
    lines = data.rstrip().splitlines()
    starts = {answer.line for answer in found.answers if answer}
    loose = next((line for line in sorted(filter(None, starts)) if not _is_one_object(lines[line - 1])), None)
    if loose:
        yield problem(loose, "not JSON Lines; the platform's files have one strict JSON object on each line")
        return
    for number, line in enumerate(lines, 1):
        if not line.strip():
            yield Problem(
                "warning", file.name, found.where, number, "a blank line, which a strict reader refuses"
            )
        elif line.lstrip().startswith((b"```", b"//")):
            yield problem(number, "a line that is no row")


def _is_one_object(line: bytes) -> bool:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        return isinstance(json.loads(line.decode(), parse_constant=refuse), dict)
    except ValueError:
        return False
