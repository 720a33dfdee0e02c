"""A queue for places whose number changes."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Place = TypeVar("Place")


class Gate(Generic[Place]):
    """First come, first served. `take` gives a place if one is free, and `give_back` frees one."""

    def __init__(self, take: Callable[[], Place | None], give_back: Callable[[Place], None]) -> None:
        self._take = take
        self._give_back = give_back
        self._waiting: deque[asyncio.Future[Place]] = deque()

    async def enter(self) -> Place:
        if not self._waiting and (place := self._take()) is not None:
            return place
        turn: asyncio.Future[Place] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self.admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled():
                self.leave(turn.result())
            raise

    def leave(self, place: Place) -> None:
        self._give_back(place)
        self.admit()

    def admit(self) -> None:
        """To be called when places may have been added."""
        while self._waiting:
            if self._waiting[0].cancelled():
                self._waiting.popleft()
            elif (place := self._take()) is not None:
                self._waiting.popleft().set_result(place)
            else:
                return
