"""Caps on requests and tokens per minute."""

import asyncio
from asyncio import sleep
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

_TIMER_SLACK = 0.01
"""A timer fires late, and a high rate would lose that much on every request."""
_LONGEST_SLEEP = 1.0
"""A reply may meanwhile prove cheaper than it was reckoned."""
_SMOOTHING = 0.1


class Pace:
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
