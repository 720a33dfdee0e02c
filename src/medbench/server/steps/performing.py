"""Takes a step. As a program, it is the low-priority process that `processes` starts for each one."""

import os
import sys
import threading
import traceback
from pathlib import Path

import msgspec

from medbench.server.steps.messages import Ask, Crashed, Outcome, Step


def perform(step: Step) -> Outcome:
    try:
        # Imported here, once the priority is low, and only what the step needs.
        if isinstance(step, Ask):
            from medbench.server.steps.asking import ask

            return ask(step)
        from medbench.server.steps.marking import mark

        return mark(step)
    except Exception as error:
        return Crashed(without_text(error))


def without_text(error: BaseException) -> str:
    """What was raised and where, which is safe to log."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"


def _end_with_parent() -> None:
    """The parent holds stdin open, so its death shows here, however it died."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


def main() -> None:
    step = msgspec.json.decode(sys.stdin.buffer.readline(), type=Step)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as channel:
        # What a library prints must not be taken for the outcome.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        channel.write(msgspec.json.encode(perform(step)))


if __name__ == "__main__":
    main()
