"""A whole run: ask, pack, score."""

import math
import sys
from collections.abc import Iterable
from pathlib import Path

from medbench.asking.folder import RunFolder, open_run
from medbench.asking.identity import describe_run
from medbench.asking.loop import run_to_end
from medbench.asking.scheduler import ask
from medbench.errors import InputError, ModelError, RunStopped
from medbench.models.base import Model, Settings
from medbench.models.choice import Endpoint, choose_model
from medbench.models.function import Function
from medbench.running.closing import close_run
from medbench.running.jobs import RowJob, remaining
from medbench.running.result import RunResult
from medbench.suites.atomic import WriteError
from medbench.suites.submission import submission_name
from medbench.suites.suite import StrPath, Suite, load_suite, user_path


def run(
    suite: StrPath,
    model: str | Function,
    out: StrPath,
    *,
    name: str | None = None,
    settings: Settings | None = None,
    endpoint: Endpoint | None = None,
    concurrency: int | None = None,
    datasets: Iterable[str] | None = None,
    limit: int | None = None,
    allow_incomplete: bool = False,
) -> RunResult:
    """Ask a model a suite's questions, pack the submission and, if the suite is labelled, score it.

    `model` is "baseline", "hf:ID_OR_PATH", an endpoint's model name, or a sync or async function from prompt
    to reply, recorded as `name`. `limit` takes the first rows of each dataset. Calling again with the same
    `out` asks only for what is missing. Raises `InputError`, `ModelError` or `RunStopped`.
    """
    settings, endpoint, folder_path = settings or Settings(), endpoint or Endpoint(), user_path(out)
    _check_numbers(settings, endpoint, concurrency, limit)
    whole = load_suite(suite)
    chosen = whole.only(datasets)
    _check_apart(whole, folder_path)
    _check_text_only(chosen)
    answerer = choose_model(model, name, settings, endpoint, concurrency)
    with open_run(
        folder_path, describe_run(whole.files.values(), answerer, settings), submission_name(whole)
    ) as folder:
        jobs = remaining(chosen, folder.journal, settings.max_tokens, limit)
        if folder.answered:
            print(f"Resuming: {folder.answered:,} replies of {answerer.name} are kept", file=sys.stderr)
        if jobs:
            _ask(answerer, jobs, folder)
        folder.finish_writing()
        try:
            return close_run(folder, whole, chosen, len(jobs), allow_incomplete)
        except WriteError as error:
            raise _stopped(error, folder) from None


def _ask(model: Model, jobs: list[RowJob], folder: RunFolder) -> None:
    before = folder.answered
    try:
        run_to_end(ask(model, jobs, folder))
    except (ModelError, WriteError) as error:
        if isinstance(error, ModelError) and folder.answered == before:
            raise
        raise _stopped(error, folder) from None


def _stopped(cause: Exception, folder: RunFolder) -> RunStopped:
    return RunStopped(
        f"{str(cause).rstrip('.')}. {folder.answered:,} replies are kept in {folder.path}; "
        "once that is mended, the same command resumes"
    )


def _check_numbers(
    settings: Settings, endpoint: Endpoint, concurrency: int | None, limit: int | None
) -> None:
    for flag, count in (("max-tokens", settings.max_tokens), ("concurrency", concurrency), ("limit", limit)):
        if count is not None and count < 1:
            raise InputError(f"--{flag} must be at least 1, not {count}")
    if not 0 <= settings.temperature < math.inf:
        raise InputError(f"--temperature must be 0 or more, not {settings.temperature}")
    if not 0 < endpoint.timeout < math.inf:
        raise InputError(f"--timeout must be above 0, not {endpoint.timeout}")


def _check_apart(suite: Suite, out: Path) -> None:
    """A run's files among a suite's would be taken for questions, or hide them."""
    target = out.resolve()
    holds_questions = any(target in Path(file.where).resolve().parents for file in suite.files.values())
    if holds_questions and target.is_relative_to(suite.path.resolve()):
        raise InputError(f"{out}: holds the suite's questions; give the run a folder of its own")


def _check_text_only(suite: Suite) -> None:
    for file in suite.files.values():
        for row in file.rows:
            if row.fields.get("img_path"):
                raise InputError(f"{file.where}: line {row.line}: questions with images cannot be run yet")
