"""A process for each step, so that scoring neither slows the pages nor takes the server down with it."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import msgspec

from medbench.server.steps.messages import Crashed, Outcome, OutOfTime, Step

_NICENESS = 10
"""A tenth of a busy core. At the lowest priority, a server under steady load would score next to nothing."""
_WATCH_SECONDS = 0.05
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class Interrupted(Exception):
    """The worker is stopping, which is no fault of the job."""


def perform_apart(step: Step, seconds: float, stopping: threading.Event) -> Outcome:
    deadline = time.monotonic() + seconds
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "medbench.server.steps.performing"],
            stdin=subprocess.PIPE,
            stdout=output,
            # A warning or a traceback may quote the gold.
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
            # Out of Ctrl-C's reach. Not a new session, which Linux would give a full share of the CPU.
            process_group=0,
            bufsize=0,
        ) as process,
    ):
        assert process.stdin
        try:
            with suppress(ProcessLookupError, BrokenPipeError):
                os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + _NICENESS)
                # Through the pipe, as it may hold a key, and arguments are there for all to see.
                process.stdin.write(msgspec.json.encode(step) + b"\n")
            while process.poll() is None:
                if stopping.wait(_WATCH_SECONDS):
                    raise Interrupted
                if time.monotonic() > deadline:
                    return OutOfTime()
        finally:
            process.kill()
        if process.returncode:
            return Crashed(f"its process ended with status {process.returncode}")
        output.seek(0)
        outcome: Outcome = msgspec.json.decode(output.read(), type=Outcome)
        return outcome
