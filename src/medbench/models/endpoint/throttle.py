"""How long to wait when a server pushes back."""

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
    """One server's 429s since its last answer."""

    def __init__(self) -> None:
        self.pauses = 0
        """While there are any, the server is sent nothing."""
        self._since: dict[Cause, float] = {}
        self._times_alone = 0

    def answered(self) -> None:
        self._since.clear()
        self._times_alone = 0

    def wait_after(self, fault: Fault, times: int, *, is_alone: bool) -> float | None:
        """The seconds to wait after a row's `times`-th 429, or None if waiting has stopped making sense."""
        waited = monotonic() - self._since.setdefault(fault.cause, monotonic())
        # A request still in flight may be a slow answer that holds the server's only place.
        if is_alone:
            if waited > _PATIENCE[fault.cause]:
                return None
            self._times_alone += 1
        doubling = _doubling(max(times, self._times_alone))
        if fault.retry_after is None:
            return doubling
        return fault.retry_after + doubling / 10 if fault.retry_after <= _LONGEST_RETRY_AFTER else None

    async def wait(self, seconds: float, *, is_for_all: bool) -> None:
        self.pauses += is_for_all
        try:
            await sleep(seconds)
        finally:
            self.pauses -= is_for_all
