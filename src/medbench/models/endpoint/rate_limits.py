"""When to wait: the back-off when a server pushes back, and the user's caps per minute."""

import asyncio
import math
import random
from asyncio import sleep
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic

from medbench.models.endpoint.faults import Cause, Fault

_FIRST_BACK_OFF = 0.25
_LONGEST_BACK_OFF = 15.0
_LONGEST_ASKED_BACK_OFF = 60.0
_GIVE_UP_SECONDS = {Cause.THROTTLED: 300.0, Cause.QUOTA: 65.0}
"""Seconds of nothing but this fault, after which the run stops."""
_LONGEST_RETRY_AFTER = 900.0

_TIMER_SLACK = 0.01
"""A timer fires late, and a high rate would lose that much on every request."""
_LONGEST_SLEEP = 1.0
"""A reply may meanwhile prove cheaper than its estimate."""
_SMOOTHING = 0.1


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
    """Wait after a row's `times`-th transient fault."""
    await sleep(max(_exponential(times), min(fault.retry_after or 0, _LONGEST_ASKED_BACK_OFF)))


def _exponential(times: int) -> float:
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
        # A request still in flight may be a slow answer that holds the server's only slot.
        if is_alone:
            if waited > _GIVE_UP_SECONDS[fault.cause]:
                return None
            self._times_alone += 1
        exponential = _exponential(max(times, self._times_alone))
        if fault.retry_after is None:
            return exponential
        return fault.retry_after + exponential / 10 if fault.retry_after <= _LONGEST_RETRY_AFTER else None

    async def wait(self, seconds: float, *, is_for_all: bool) -> None:
        self.pauses += is_for_all
        try:
            await sleep(seconds)
        finally:
            self.pauses -= is_for_all


class RateLimiter:
    """Spaces requests evenly, as vendors count a minute's limit over shorter spans too.

    A request's tokens are known only from its reply, so it is charged an estimate and settled later.
    """

    def __init__(self, rpm: int | None, tpm: int | None) -> None:
        self._per_request = 60 / rpm if rpm else 0.0
        self._per_token = 60 / tpm if tpm else 0.0
        self._request_due = self._tokens_due = monotonic()
        self._beyond_prompt: float | None = None
        """By how much a request's tokens have lately passed its prompt's characters."""
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def turn(self, characters: int) -> AsyncIterator[float]:
        """Gives the estimate, and charges it on leaving: waits inside must not bunch requests up."""
        async with self._queue:
            while (wait := max(self._request_due, self._tokens_due) - monotonic()) > 1e-6:
                await sleep(min(wait, _LONGEST_SLEEP))
            estimate = max(characters / 4, characters + (self._beyond_prompt or 0))
            yield estimate
            now = monotonic() - _TIMER_SLACK
            self._request_due = max(self._request_due, now) + self._per_request
            self._tokens_due = max(self._tokens_due, now) + estimate * self._per_token

    def settle(self, estimate: float, characters: int, tokens: int) -> None:
        """`tokens` is 0 for a request that got no reply."""
        if tokens > estimate:
            self._tokens_due = max(self._tokens_due, monotonic() - estimate * self._per_token)
        self._tokens_due += (tokens - estimate) * self._per_token
        if tokens:
            beyond = tokens - characters
            usual = beyond if self._beyond_prompt is None else self._beyond_prompt
            self._beyond_prompt = usual + _SMOOTHING * (beyond - usual)
