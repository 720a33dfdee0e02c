"""Whether the files are laid out and saved as the platform's are: it may read fewer forms than we do."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from medbench.suites.answers import Answers
from medbench.suites.containers import Container
from medbench.suites.layouts import EXAMPLE_FILE
from medbench.suites.problems import Problem
from medbench.suites.row_store import Dialect
from medbench.suites.suite import Suite


def packaging_problems(suite: Suite, answers: Answers) -> Iterator[Problem]:
    for name in suite.files:
        found = answers.files.get(name)
        if found is None:
            yield Problem("error", name, answers.where, None, f"no file for {name}")
        elif found.rows is not None:
            yield from _saving_problems(name, found.where, found.rows.dialect)
    for name in answers.unused:
        yield Problem(
            "error", name, answers.where, None, f"an extra file, for {name}, which the suite does not have"
        )
    if answers.container and not answers.container.is_single_file:
        yield from _layout_problems(suite, answers, answers.container)


def _layout_problems(suite: Suite, answers: Answers, container: Container) -> Iterator[Problem]:
    layout = suite.layout
    paths = answers.paths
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


def _saving_problems(name: str, where: str, dialect: Dialect) -> Iterator[Problem]:
    if dialect.encoding != "utf-8":
        yield Problem(
            "error", name, where, None, f"saved as {dialect.encoding}; the platform's files are plain UTF-8"
        )
    elif dialect.first_loose_row:
        message = "not JSON Lines; the platform's files have one strict JSON object on each line"
        yield Problem("error", name, where, dialect.first_loose_row, message)
    else:
        yield from (
            Problem("error", name, where, line, "a line that is no row") for line in dialect.other_lines
        )
        blank = "a blank line, which a strict reader refuses"
        yield from (Problem("warning", name, where, line, blank) for line in dialect.blank_lines)
