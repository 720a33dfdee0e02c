"""How long to wait, and how many requests to keep in flight, when a server pushes back."""

import asyncio
import math
import random
from asyncio import sleep
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic

from medbench.models.endpoint.faults import Cause, Fault

_FIRST_BACK_OFF = 0.25
_LONGEST_BACK_OFF = 15.0
_LONGEST_ASKED_BACK_OFF = 60.0
_PATIENCE = {Cause.THROTTLED: 300.0, Cause.QUOTA: 65.0}
"""Seconds of nothing but this fault, after which the run stops."""
_LONGEST_RETRY_AFTER = 900.0


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, if it says."""
    for name, unit in (("retry-after-ms", 0.001), ("Retry-After", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(number := float(headers[name])):
                return max(0.0, number * unit)
    if until := _date(headers.get("Retry-After", "")):
        # By the server's own clock, in case ours is off.
        now = _date(headers.get("Date", "")) or datetime.now(UTC)
        return max(0.0, (until - now).total_seconds())
    return None


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


async def back_off(fault: Fault, times: int) -> None:
    """Wait after a row's `times`-th passing fault."""
    await sleep(max(_doubling(times), min(fault.retry_after or 0, _LONGEST_ASKED_BACK_OFF)))


def _doubling(times: int) -> float:
    return min(_FIRST_BACK_OFF * 2.0 ** min(times - 1, 16), _LONGEST_BACK_OFF) * random.uniform(0.8, 1.2)


class Throttle:
    """A gate for requests. Each 429 closes one place; answers open them again, slowly and then faster."""

    def __init__(self, concurrency: int) -> None:
        self.limit = self._most = self._lowered_to = concurrency
        self._in_flight = 0
        self._waiting = 0
        self._answers = 0
        self._since: dict[Cause, float] = {}
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    async def __aenter__(self) -> None:
        self._waiting += 1
        try:
            async with self._queue:
                while self._in_flight >= self.limit:
                    self._freed.clear()
                    await self._freed.wait()
                self._in_flight += 1
        finally:
            self._waiting -= 1

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._freed.set()

    def answered(self) -> None:
        self._since.clear()
        if not self._waiting:
            # Nobody is waiting for a place, so this answer does not show that more would be borne.
            return
        self._answers += 1
        calm_rounds = self._answers // (2 * self._lowered_to)
        self.limit = min(self._most, self._lowered_to + calm_rounds**2)

    async def wait_out(self, fault: Fault, times: int) -> bool:
        """Wait after a row's `times`-th 429. False, at once, if waiting has stopped making sense."""
        self.limit = self._lowered_to = max(1, self.limit - 1)
        self._answers = 0
        waited = monotonic() - self._since.setdefault(fault.cause, monotonic())
        # A request still in flight may be a slow answer that holds the server's only place.
        if waited > _PATIENCE[fault.cause] and not self._in_flight:
            return False
        if fault.retry_after is None:
            await sleep(_doubling(times))
        elif fault.retry_after <= _LONGEST_RETRY_AFTER:
            await sleep(fault.retry_after + _doubling(times) / 10)
        else:
            return False
        return True
