"""Checks uploads one at a time in a process of low priority. In a thread, a check would slow every page."""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from medbench.server.upload_check import Findings, check_upload

_MOST_SECONDS = 120
_NICENESS = 10


class _Checker:
    """The process is kept between uploads, with its questions loaded. It ends when its stdin closes."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def check(self, questions: Path, upload: Path, most_unpacked_bytes: int) -> Findings:
        with self._turn:
            process = self._started()
            assert process.stdin and process.stdout
            timer = threading.Timer(_MOST_SECONDS, process.kill)
            timer.daemon = True
            timer.start()
            with suppress(BrokenPipeError):
                process.stdin.write(msgspec.json.encode([str(questions), str(upload), most_unpacked_bytes]))
                process.stdin.write(b"\n")
                process.stdin.flush()
            reply = process.stdout.readline()
            timer.cancel()
            if reply.endswith(b"\n"):
                return msgspec.json.decode(reply, type=Findings)
            self.stop()
        return Findings(
            ["the server could not finish the check; if `medbench check` can, tell the organiser"], []
        )

    def stop(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
            self._process = None

    def _started(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Out of Ctrl-C's reach, so that an upload in hand is finished.
                process_group=0,
            )
        return self._process


def _answer_requests() -> None:
    os.nice(_NICENESS)
    for line in sys.stdin.buffer:
        questions, upload, most_bytes = msgspec.json.decode(line, type=tuple[str, str, int])
        findings = check_upload(Path(questions), Path(upload), most_bytes)
        sys.stdout.buffer.write(msgspec.json.encode(findings) + b"\n")
        sys.stdout.buffer.flush()


checker = _Checker()
atexit.register(checker.stop)

if __name__ == "__main__":
    _answer_requests()
