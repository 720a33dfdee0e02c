"""How many requests one server is given at once. It has no clock: it is told how long each took."""

import math
from typing import NamedTuple

CEILING = 512
_START = 4
_FEWEST_ANSWERS = 12
"""To compare two limits by."""
_QUEUE_ELASTICITY = 2 / 3
"""How time per token follows the limit: 0 with room to spare, 1 when more requests only wait."""
_SETTLED_ROUNDS = 4
_LEAST_CALM, _MOST_CALM = 4, 48
"""Answers between tries at one more place, where the server refuses it."""


class Ticket(NamedTuple):
    round: int
    counts: bool
    """A request sent while most places were empty says nothing of the limit."""


class _Measure(NamedTuple):
    limit: int
    seconds_per_token: float


class Limit:
    """Works in rounds, each of about one answer per place.

    Unless it is fixed, it doubles after a round, or halves if time per token has followed the limit. Only
    neighbouring rounds are compared, as a best time kept for longer would be that of another dataset.
    Each refusal closes one place. Rounds open them again: one, then two, then four.
    """

    def __init__(self, most: int, *, is_fixed: bool) -> None:
        self.most = most
        self.is_fixed = is_fixed
        self.value = most if is_fixed else min(_START, most)
        self._step = 0
        """The places to open next, while recovering from a refusal."""
        self._raised_from = 0
        self._calm = _LEAST_CALM
        self._before: _Measure | None = None
        self._round = 0
        self._begin_round(self.value)

    def ticket(self, in_flight: int) -> Ticket:
        """For a request that makes `in_flight`."""
        return Ticket(self._round, 2 * in_flight > self.value)

    def answered(self, ticket: Ticket, seconds: float, tokens: float) -> None:
        if ticket.round != self._round or not ticket.counts:
            return
        self._answers += 1
        self._seconds += seconds
        self._tokens += tokens
        if self._step:
            if self._answers >= max(self.value, self._calm):
                self._recover()
        elif not self.is_fixed and self._answers >= self._needed:
            self._compare()

    def refused(self) -> None:
        self.value = max(1, self.value - 1)
        is_same_wall = self.value == self._raised_from
        self._calm = min(2 * self._calm, _MOST_CALM) if is_same_wall else _LEAST_CALM
        self._step, self._before = 1, None

    def failed(self, ticket: Ticket) -> None:
        """Stray faults say nothing, but a round that is full of them may be an overload."""
        if self.is_fixed or ticket.round != self._round:
            return
        self._failures += 1
        if self._failures >= max(3, self.value / 4, self._answers / 3):
            self.value = max(1, self.value // 2)
            self._step, self._before = 1, None
            self._begin_round(self.value)

    def _recover(self) -> None:
        self._raised_from = self.value
        self.value = min(self.most, self.value + self._step)
        self._step = 2 * self._step if 2 * self._step <= self.value else 0
        if self.is_fixed and not self._step:
            self._step = self.value
        self._begin_round(max(self.value, _FEWEST_ANSWERS))

    def _compare(self) -> None:
        before, now = self._before, _Measure(self.value, max(self._seconds, 1e-9) / self._tokens)
        rounds = 1
        if before and self.value > 1 and _shows_queue(before, now):
            self.value = (self.value + 1) // 2
        else:
            self.value = min(self.most, 2 * self.value)
            if before and before.limit > now.limit:
                rounds = _SETTLED_ROUNDS  # Fewer were slower and more only waited, so stay here a while.
        # At the ceiling there is no step to learn from, so the last one below it stays the yardstick.
        if not 0.75 < self.value / now.limit < 1.5:
            self._before = now
        self._begin_round(rounds * max(self.value, _FEWEST_ANSWERS))

    def _begin_round(self, answers: int) -> None:
        self._round += 1
        self._needed = answers
        self._answers = self._failures = 0
        self._seconds = self._tokens = 0.0


def _shows_queue(one: _Measure, other: _Measure) -> bool:
    fewer, more = sorted((one, other))
    slowdown = more.seconds_per_token / fewer.seconds_per_token
    return slowdown > math.pow(more.limit / fewer.limit, _QUEUE_ELASTICITY)
