"""Runs a coroutine from plain code, also where an event loop is running, as in a notebook."""

import asyncio
import contextlib
import threading
from collections.abc import Coroutine
from typing import Any


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_in_thread(work)
    return asyncio.run(work)


def _run_in_thread(work: Coroutine[Any, Any, None]) -> None:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    ended = threading.Event()

    def drive() -> None:
        # The task keeps its exception, which the calling thread raises.
        with contextlib.closing(loop), contextlib.suppress(BaseException):
            loop.run_until_complete(task)
        ended.set()

    threading.Thread(target=drive, daemon=True).start()
    try:
        ended.wait()
    except KeyboardInterrupt:
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(task.cancel)
        ended.wait()
        raise
    task.result()
