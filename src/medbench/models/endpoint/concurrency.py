"""How many requests one server is given at once, and the queue for those slots."""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

CEILING = 512
_START = 4
_FEWEST_ANSWERS = 8
"""To compare two limits by."""
_QUEUE_ELASTICITY = 2 / 3
"""How time per token follows the limit: 0 with room to spare, 1 when more requests only wait."""
_HEADROOM = 1.25
"""A short queue keeps a server busy between a reply and the next request."""
_SETTLED_ROUNDS = 8
_MIN_PROBE_INTERVAL, _MAX_PROBE_INTERVAL = 4, 48
"""Answers between tries at one more slot, where the server refuses it."""


class Ticket(NamedTuple):
    round: int
    in_flight: int


class _Sample(NamedTuple):
    limit: int
    in_flight: float
    seconds_per_token: float


class ConcurrencyLimit:
    """Works in rounds, each judged by the answers to requests that were sent in it.

    Unless it is fixed, it doubles each round until time per token follows it, and settles just above what
    the server works on at once. Later it halves until the queue is gone, and climbs again. Only neighbouring
    rounds are compared, as a best time kept for longer would be that of another dataset.

    Each refusal closes one slot. Rounds open them again: one, then two, then four.
    """

    def __init__(self, most: int, *, is_fixed: bool) -> None:
        self.most = most
        self.is_fixed = is_fixed
        self.value = most if is_fixed else min(_START, most)
        self._step = 0
        """The slots to open next, while recovering from a refusal."""
        self._raised_from = 0
        self._probe_interval = _MIN_PROBE_INTERVAL
        self._before: _Sample | None = None
        self._is_settled = self._is_recheck = False
        self._round = 0
        self._begin_round(self.value // 2)

    def ticket(self, in_flight: int) -> Ticket:
        """For a request that makes `in_flight`."""
        return Ticket(self._round, in_flight)

    def answered(self, ticket: Ticket, seconds: float, tokens: float) -> None:
        # A request sent while most slots were empty says nothing of the limit.
        if ticket.round != self._round or 2 * ticket.in_flight <= self.value:
            return
        self._answers += 1
        self._in_flight += ticket.in_flight
        self._seconds += seconds
        self._tokens += tokens
        if self._step:
            if self._answers >= max(self.value, self._probe_interval):
                self._recover()
        elif not self.is_fixed and self._answers >= self._needed:
            self._compare()

    def refused(self) -> None:
        self.value = max(1, self.value - 1)
        is_same_cap = self.value == self._raised_from
        self._probe_interval = (
            min(2 * self._probe_interval, _MAX_PROBE_INTERVAL) if is_same_cap else _MIN_PROBE_INTERVAL
        )
        self._step, self._before, self._is_settled = 1, None, False

    def failed(self, ticket: Ticket) -> None:
        """Stray faults say nothing, but a round that is full of them may be an overload."""
        if self.is_fixed or ticket.round != self._round:
            return
        self._failures += 1
        if self._failures >= max(3, self.value / 4, self._answers / 3):
            self.value = max(1, self.value // 2)
            self._step, self._before, self._is_settled = 1, None, False
            self._begin_round(self.value)

    def _recover(self) -> None:
        if self._step > 1:  # The last slot was accepted, so the server's cap has risen.
            self._probe_interval = _MIN_PROBE_INTERVAL
        self._raised_from = self.value
        self.value = min(self.most, self.value + self._step)
        self._step = 2 * self._step if 2 * self._step <= self.value else 0
        if self.is_fixed and not self._step:
            self._step = self.value
        self._begin_round(max(self.value, _FEWEST_ANSWERS))

    def _compare(self) -> None:
        before = self._before
        now = _Sample(self.value, self._in_flight / self._answers, max(self._seconds, 1e-9) / self._tokens)
        was_settled, self._is_settled = self._is_settled, False
        was_recheck, self._is_recheck = self._is_recheck, False
        if self.value == 1 or not (was_settled or (before and _shows_queue(before, now))):
            self.value = min(self.most, 2 * self.value)
        elif before and before.limit < now.limit and not was_settled:
            if not was_recheck:  # One stall, at either end, looks like a queue too.
                self._is_recheck = True
                self._begin_round(self._needed)
                return
            at_work = now.in_flight * before.seconds_per_token / now.seconds_per_token
            self.value = min(now.limit, max(before.limit, math.ceil(_HEADROOM * at_work)))
            self._is_settled = True
        else:
            self.value //= 2
        # At the ceiling there is no step to learn from, so the last one below it stays the baseline.
        if self._is_settled or not 0.75 < self.value / now.limit < 1.5:
            self._before = now
        if self._is_settled:
            self._begin_round(_SETTLED_ROUNDS * max(self.value, _FEWEST_ANSWERS))
        else:
            self._begin_round(max(self.value // 2, _FEWEST_ANSWERS))

    def _begin_round(self, answers: int) -> None:
        self._round += 1
        self._needed = answers
        self._answers = self._failures = self._in_flight = 0
        self._seconds = self._tokens = 0.0


def _shows_queue(one: _Sample, other: _Sample) -> bool:
    fewer, more = sorted((one, other))
    slowdown = more.seconds_per_token / fewer.seconds_per_token
    return slowdown > math.pow(more.in_flight / fewer.in_flight, _QUEUE_ELASTICITY)


Slot = TypeVar("Slot")


class SlotQueue(Generic[Slot]):
    """First come, first served. `take` gives a slot if one is free, and `release` frees one."""

    def __init__(self, take: Callable[[], Slot | None], release: Callable[[Slot], None]) -> None:
        self._take = take
        self._release = release
        self._waiting: deque[asyncio.Future[Slot]] = deque()

    async def enter(self) -> Slot:
        if not self._waiting and (slot := self._take()) is not None:
            return slot
        turn: asyncio.Future[Slot] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self.admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled():
                self.leave(turn.result())
            raise

    def leave(self, slot: Slot) -> None:
        self._release(slot)
        self.admit()

    def admit(self) -> None:
        """To be called when slots may have been added."""
        while self._waiting:
            if self._waiting[0].cancelled():
                self._waiting.popleft()
            elif (slot := self._take()) is not None:
                self._waiting.popleft().set_result(slot)
            else:
                return
