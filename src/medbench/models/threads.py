"""Blocking calls off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(call: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but Ctrl-C need not wait for a call that may take minutes."""
    result: Future[T] = Future()

    def work() -> None:
        if not result.set_running_or_notify_cancel():
            return
        try:
            result.set_result(call())
        except StopIteration as error:
            # An asyncio future refuses this one, and would never finish.
            result.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(result)
