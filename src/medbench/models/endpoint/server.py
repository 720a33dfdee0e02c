"""One base URL: its connection, its limit, and what it has in flight."""

from collections import deque
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from medbench.models.endpoint.address import Address
from medbench.models.endpoint.connection import Connection
from medbench.models.endpoint.faults import RETRIED, THROTTLES, Fault
from medbench.models.endpoint.limit import Limit, Ticket
from medbench.models.endpoint.throttle import Throttle
from medbench.reply import Reply

_OVERLOADED = (503, 529)
_PROMPT_TOKENS_PER_TOKEN = 20
"""Roughly how many are read in the time that one is written."""
_TOKENS_PER_REQUEST = 4
"""Roughly what the round trip costs."""


class Place(NamedTuple):
    server: "Server"
    ticket: Ticket


class Server:
    def __init__(self, address: Address, limit: Limit, timeout: float) -> None:
        self.address = address
        self.limit = limit
        self.connection = Connection(address, timeout)
        self.throttle = Throttle()
        self.in_flight = 0
        self.is_dropped = False
        self._answers = _Answers(2 * limit.most)
        self._timeout = timeout

    @property
    def is_silent(self) -> bool:
        """Whether a whole deadline has passed with no answer."""
        return monotonic() - self._answers.latest >= self._timeout

    def take(self) -> Place:
        self.in_flight += 1
        return Place(self, self.limit.ticket(self.in_flight))

    async def post(self, body: dict[str, Any], ticket: Ticket, characters: int) -> Reply | Fault:
        # A queue that we chose to risk must not cost a row its deadline.
        ahead = 0 if self.limit.is_fixed else max(self.limit.value, self.in_flight) - 1
        began = monotonic()
        queued = partial(self._answers.queued, began, self._answers.count + ahead)
        outcome = await self.connection.post(body, queued)
        if isinstance(outcome, Reply):
            self._answers.add(now := monotonic())
            read, written = tokens_of(outcome, characters)
            work = _TOKENS_PER_REQUEST + read / _PROMPT_TOKENS_PER_TOKEN + written
            self.limit.answered(ticket, now - began, work)
        elif outcome.cause in THROTTLES or (outcome.status in _OVERLOADED and not self.limit.is_fixed):
            self.limit.refused()
        elif outcome.cause in RETRIED:
            self.limit.failed(ticket)
        return outcome


def tokens_of(reply: Reply, characters: int) -> tuple[int, int]:
    """The prompt's and the reply's. Where the server does not count, a character stands for a token."""
    return (
        reply.prompt_tokens or characters,
        reply.completion_tokens or len(reply.text) + len(reply.reasoning),
    )


class _Answers:
    """When the latest answers came."""

    def __init__(self, kept: int) -> None:
        self.count = 0
        self._times = deque([monotonic()], maxlen=kept)

    @property
    def latest(self) -> float:
        return self._times[-1]

    def add(self, time: float) -> None:
        self.count += 1
        self._times.append(time)

    def queued(self, began: float, last_ahead: int) -> float:
        """The seconds that a request may have waited for the answers up to number `last_ahead`."""
        since = max(0, self.count - last_ahead)
        return max(0.0, self._times[-1 - since] - began) if since < len(self._times) else 0.0
