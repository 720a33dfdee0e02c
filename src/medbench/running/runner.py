"""A whole run: ask, pack, score."""

import math
import sys
from collections.abc import Iterable
from pathlib import Path

import msgspec

from medbench.asking.folder import RunFolder, open_run
from medbench.asking.identity import describe_run
from medbench.asking.scheduler import ask, run_to_end
from medbench.errors import InputError, ModelError, RunStopped
from medbench.models.base import Model, Settings
from medbench.models.choice import Endpoint, check_ray_can_run, choose_model, replicated
from medbench.models.function import Function
from medbench.models.replicas.placement import Ray
from medbench.running.jobs import RowJob, remaining
from medbench.running.result import RunResult, close_run
from medbench.suites.atomic import WriteError
from medbench.suites.encodings import encoding_note
from medbench.suites.images import survey_images
from medbench.suites.run_format import REPORT, SCORES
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
    ray: Ray | None = None,
) -> RunResult:
    """Ask a model a suite's questions, pack the submission and, if the suite is labelled, score it.

    `model` is "baseline", "hf:ID_OR_PATH", an endpoint's model name, or a sync or async function from prompt
    to reply, recorded as `name`. `limit` takes the first rows of each dataset. Calling again with the same
    `out` asks only for what is missing. Raises `InputError`, `ModelError` or `RunStopped`.
    """
    settings, endpoint, folder_path = settings or Settings(), endpoint or Endpoint(), user_path(out)
    _check_numbers(settings, endpoint, concurrency, limit)
    if ray:
        check_ray_can_run(model, endpoint)
    whole = load_suite(suite)
    chosen = whole.only(datasets)
    _check_out_folder(whole, folder_path)
    for file in chosen.files.values():
        if note := encoding_note(file.rows.dialect.encoding):
            print(f"warning: {file.where}: {note}", file=sys.stderr)
    answerer = choose_model(model, name, settings, endpoint, concurrency)
    if ray:
        answerer = replicated(answerer, ray)
    _check_takes_images(answerer, chosen)
    manifest = msgspec.structs.replace(
        describe_run(whole.files.values(), answerer, settings), images=_image_fingerprints(whole, chosen)
    )
    with open_run(folder_path, manifest, (submission_name(whole), SCORES, REPORT)) as folder:
        if folder.answered:
            print(f"Resuming: {folder.answered:,} replies of {answerer.name} are kept", file=sys.stderr)
        asked = _ask(answerer, remaining(chosen, folder.journal, settings.max_tokens, limit), folder)
        folder.finish_writing()
        kept = folder.answered
        try:
            return close_run(folder, whole, chosen, asked, allow_incomplete)
        except WriteError as error:
            raise _stopped(error, kept, folder) from None


def _ask(model: Model, jobs: list[RowJob], folder: RunFolder) -> int:
    if not jobs:
        return 0
    before = folder.answered
    try:
        run_to_end(ask(model, jobs, folder))
    except (ModelError, WriteError, InputError) as error:
        if isinstance(error, ModelError) and folder.answered == before:
            raise
        raise _stopped(error, folder.answered, folder) from None
    return len(jobs)


def _stopped(cause: Exception, kept: int, folder: RunFolder) -> RunStopped:
    return RunStopped(
        f"{str(cause).rstrip('.')}. {kept:,} replies are kept in {folder.path}; "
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


def _check_out_folder(suite: Suite, out: Path) -> None:
    """A run's files among a suite's would be taken for questions, or hide them."""
    target = out.resolve()
    holds_questions = any(target in Path(file.where).resolve().parents for file in suite.files.values())
    if holds_questions and target.is_relative_to(suite.path.resolve()):
        raise InputError(f"{out}: holds the suite's questions; give the run a folder of its own")


def _check_takes_images(model: Model, suite: Suite) -> None:
    for file in suite.files.values():
        if file.images and not model.takes_images:
            line = next(row.line for row in file.rows if row.image_names)
            raise InputError(
                f"{file.where}: line {line}: has images, and {model.name} is given text alone; "
                "serve the model and ask its endpoint"
            )


def _image_fingerprints(whole: Suite, chosen: Suite) -> dict[str, str]:
    """Tells every fault in the chosen datasets' images. A dataset that is left out may have faults."""
    surveys = {name: survey_images(file.rows, file.images, file.where) for name, file in whole.files.items()}
    faults = [fault for name in chosen.files for fault in surveys[name].faults]
    if len(faults) > 1:
        print(*faults, sep="\n", file=sys.stderr)
        raise InputError(
            f"{len(faults):,} faults in the images, so nothing was asked; the first: {faults[0]}"
        )
    if faults:
        raise InputError(faults[0])
    return {name: survey.fingerprint for name, survey in surveys.items() if survey.fingerprint}
