"""The run's side: starts the second process, sends it each row that is settled, and takes the zip."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from medbench.checking.results import Check
from medbench.errors import InputError
from medbench.reply import Stop
from medbench.running.alongside.messages import Answered, Plan
from medbench.running.jobs import is_to_ask
from medbench.scoring import parallel
from medbench.suites.atomic import replacing
from medbench.suites.containers import open_container
from medbench.suites.layouts import dataset_files
from medbench.suites.run_format import Journal
from medbench.suites.suite import Suite

ALONGSIDE_FROM_ROWS = 500
"""Below this, starting a process costs about what it saves."""
_BATCH_BYTES = 100_000
_POLL_SECONDS = 0.05
_STALLED_SECONDS = 5.0


class Packer:
    """Until it is started, and if no process can be had, its methods do nothing."""

    def __init__(self, suite: Suite, path: Path) -> None:
        self._suite, self._path = suite, path
        self._worker: subprocess.Popen[bytes] | None = None
        self._feeder: threading.Thread | None = None
        self._asking_ended = threading.Event()
        self._sent = 0
        self._sent_cut_as_answer = False
        self._result: tuple[Check, int] | None = None

    def start(self) -> None:
        """As early as may be, since the worker takes a while to be ready."""
        if self._suite.row_count >= ALONGSIDE_FROM_ROWS and _cores() > 1:
            self._worker = _start_worker()
        # A small suite's worker is done too soon to be in anything's way.
        if self._worker and self._suite.row_count >= parallel.PARALLEL_FROM_ROWS:
            _give_way(self._worker)

    def follow(self, journal: Journal, max_tokens: int) -> None:
        if self._worker:
            given = (self._worker, self._batches(journal, max_tokens))
            self._feeder = threading.Thread(target=self._feed, args=given, daemon=True)
            self._feeder.start()

    def finish(self, journal: Journal) -> Check | None:
        """For a run with no row left. Puts the zip in place and gives its check, if it can."""
        self._asking_ended.set()
        # All the cores get through a long backlog sooner than one does.
        is_far_behind = self._suite.row_count - self._sent > max(self._sent, parallel.PARALLEL_FROM_ROWS)
        if self._worker is None or self._feeder is None or is_far_behind:
            return None
        sent_before = None
        # On a machine with no core to spare, the worker stands still.
        while self._feeder.is_alive() and self._sent != sent_before:
            sent_before = self._sent
            self._feeder.join(_STALLED_SECONDS)
        if self._result is None or (self._sent_cut_as_answer and journal.starts_in_reasoning):
            return None
        check, size = self._result
        with contextlib.suppress(EOFError, InputError):
            with replacing(self._path) as target:
                shutil.copyfileobj(cast(IO[bytes], self._worker.stdout), target)
                if target.tell() != size:
                    raise EOFError
            # The worker has read back each line, but not the names of the files.
            if dataset_files(open_container(self._path)).keys() == self._suite.files.keys():
                return check
        return None

    def close(self) -> None:
        self._asking_ended.set()
        if self._worker:
            with self._worker:
                self._worker.kill()
                if self._feeder:
                    self._feeder.join()
            self._worker = None

    def _feed(self, worker: subprocess.Popen[bytes], batches: Iterator[list[Answered]]) -> None:
        if sys.platform != "win32":
            # A program may have chosen to die of a broken pipe, but not of ours.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        sizes = {name: len(file.rows) for name, file in self._suite.files.items()}
        # A fault that is not the worker's own comes up again when the run packs for itself.
        with contextlib.suppress(Exception):
            with cast(IO[bytes], worker.stdin) as pipe:
                pickle.dump(Plan(str(self._path), self._suite.layout, sizes), pipe)
                for batch in batches:
                    pickle.dump(batch, pipe)
                    pipe.flush()
                    self._sent += len(batch)
            self._result = pickle.load(cast(IO[bytes], worker.stdout))

    def _batches(self, journal: Journal, max_tokens: int) -> Iterator[list[Answered]]:
        """The rows in order, waiting for each until nothing will ask it again."""
        batch: list[Answered] = []
        size = 0
        for name, file in self._suite.files.items():
            for number, row in enumerate(file.rows, 1):
                if size > _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
                if not self._wait_for(journal, (name, number), max_tokens):
                    return
                # A later reply may yet show that this one was cut in its reasoning.
                if journal.entries[name, number].stop is Stop.CUT and not journal.starts_in_reasoning:
                    self._sent_cut_as_answer = True
                answer = journal.answer_to(name, number)
                batch.append((row, answer))
                size += len(row.raw) + len(answer)
        yield batch

    def _wait_for(self, journal: Journal, place: tuple[str, int], max_tokens: int) -> bool:
        has_ended = False
        while is_to_ask(journal.entries.get(place), max_tokens):
            if has_ended:
                return False
            has_ended = self._asking_ended.wait(_POLL_SECONDS)
        return True


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start_worker() -> subprocess.Popen[bytes] | None:
    """Not by multiprocessing, which would run the user's script a second time."""
    # In a frozen or embedding program, the executable is that program.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return None
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "medbench.running.alongside.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return None


def _give_way(worker: subprocess.Popen[bytes]) -> None:
    """It gets only the time left over by the asking, and by a model that is served on this machine."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(worker.pid, os.SCHED_IDLE, os.sched_param(0))
