"""Shares requests among servers, drops a dead one, and takes it back when it answers again."""

import asyncio
import sys
from asyncio import sleep
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from medbench.errors import ModelError
from medbench.models.endpoint.faults import SET_UP, THROTTLES, Cause, Fault
from medbench.models.endpoint.gate import Gate
from medbench.models.endpoint.pace import Pace
from medbench.models.endpoint.server import Place, Server, tokens_of
from medbench.reply import Reply

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 2.0, 30.0

Probe = Callable[[Server], Awaitable[Fault | None]]
"""Sends a server the test prompt, and gives its fault if it has one."""


class Fleet:
    """The last server is never dropped: its faults are the run's."""

    def __init__(self, servers: Sequence[Server], pace: Pace | None, probe: Probe) -> None:
        self.live = list(servers)
        self.stopped = ""
        """Why nothing more may be sent."""
        self._servers = servers
        self._pace = pace
        self._probe = probe
        self._gate = Gate(self._take, self._give_back)
        self._checks: dict[Server, asyncio.Task[None]] = {}
        self._revivals: dict[Server, asyncio.Task[None]] = {}

    @property
    def places(self) -> int:
        return sum(server.limit.value for server in self.live)

    async def close(self) -> None:
        tasks = [*self._checks.values(), *self._revivals.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for server in self._servers:
            await server.connection.close()

    async def post(
        self, make_body: Callable[[], dict[str, Any]], characters: int
    ) -> tuple[Server, dict[str, Any], Reply | Fault]:
        """The body is made last, so that it holds every change that was learnt while it waited."""
        estimate = 0.0
        if self._pace:
            async with self._pace.turn(characters) as estimate:
                place = await self._gate.enter()
        else:
            place = await self._gate.enter()
        try:
            if self.stopped:
                raise ModelError(self.stopped)
            body = make_body()
            outcome = await place.server.post(body, place.ticket, characters)
        except BaseException:
            self._gate.leave(place)
            raise
        if self._pace:
            tokens = sum(tokens_of(outcome, characters)) if isinstance(outcome, Reply) else 0
            self._pace.settle(estimate, characters, tokens)
        if isinstance(outcome, Reply):
            self._gate.leave(place)
        else:
            # A turn later, so that nobody is sent after it before the fault has been acted on.
            asyncio.get_running_loop().call_soon(self._gate.leave, place)
        return place.server, body, outcome

    async def post_to(self, server: Server, body: dict[str, Any]) -> Reply | Fault:
        """For a test prompt, which needs no place."""
        if self._pace:
            async with self._pace.turn(0):
                pass
        return await server.connection.post(body)

    async def wait_out(self, server: Server, fault: Fault, times: int) -> bool:
        """Wait after a row's `times`-th 429. False, at once, if waiting has stopped making sense."""
        is_alone = server.in_flight <= 1  # The refused request has yet to leave.
        wait = server.throttle.wait_after(fault, times, is_alone=is_alone)
        if wait is None:
            return False
        # While others are being answered only this row waits. Otherwise the next would be refused too.
        try:
            await server.throttle.wait(wait, is_for_all=is_alone)
        finally:
            self._gate.admit()
        return True

    async def is_dead(self, server: Server, fault: Fault) -> bool:
        """After a row's fault: whether that is the server's doing, and others can take its rows."""
        if server.is_dropped or len(self.live) == 1 or fault.cause in THROTTLES:
            return server.is_dropped
        is_hung = fault.cause is Cause.DEADLINE and server.is_silent
        if is_hung or fault.cause in SET_UP or fault.cause is Cause.UNREACHABLE:
            return self.drop(server, fault)
        if server not in self._checks or self._checks[server].done():
            self._checks[server] = asyncio.create_task(self._check(server))
        await asyncio.shield(self._checks[server])
        return server.is_dropped

    def drop(self, server: Server, fault: Fault) -> bool:
        """False if it is the last."""
        if not server.is_dropped and len(self.live) > 1:
            server.is_dropped = True
            self.live.remove(server)
            detail = server.address.redact(fault.detail).rstrip(".")
            _note(f"Dropped {server.address}: {detail}. The others take its rows; it will be tried again")
            self._revivals[server] = asyncio.create_task(self._revive(server, fault))
        return server.is_dropped

    async def _check(self, server: Server) -> None:
        if (fault := await self._probe(server)) and fault.cause not in THROTTLES:
            self.drop(server, fault)

    async def _revive(self, server: Server, fault: Fault | None) -> None:
        wait = _FIRST_RETRY_SECONDS
        while fault:
            await sleep(max(wait, fault.retry_after or 0))
            wait = min(2 * wait, _LONGEST_RETRY_SECONDS)
            fault = await self._probe(server)
        server.is_dropped = False
        server.throttle.answered()
        self.live.append(server)
        _note(f"{server.address} answers again")
        self._gate.admit()

    def _take(self) -> Place | None:
        emptiest, least = None, 1.0
        for server in self.live:
            share = server.in_flight / server.limit.value
            if share < least and not server.throttle.pauses:
                emptiest, least = server, share
        return emptiest.take() if emptiest else None

    def _give_back(self, place: Place) -> None:
        place.server.in_flight -= 1


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
