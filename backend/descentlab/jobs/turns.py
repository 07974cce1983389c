"""A semaphore that is fair between people, however many requests each has waiting."""

import asyncio
import itertools
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Turns:
    """A free place goes to whoever holds the fewest, and then to whoever has waited longest.

    When all are taken, up to `extra` people who hold none get one too, so that nobody can shut
    others out with turns that last for hours.
    """

    def __init__(self, places: int, extra: int = 0) -> None:
        self._free = places
        self._extra = extra
        self._held: Counter[str] = Counter()
        self._last_turn: dict[str, int] = {}
        self._clock = itertools.count()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def take(self, person: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(person, deque()).append(turn)
        self._hand_out()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._free += 1
                self._held[person] -= 1
                self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting and self._free > -self._extra:
            person = min(self._waiting, key=lambda p: (self._held[p], self._last_turn.get(p, -1)))
            if self._free <= 0 and self._held[person]:
                return
            turn = self._waiting[person].popleft()
            if not self._waiting[person]:
                del self._waiting[person]
            if not turn.cancelled():
                self._free -= 1
                self._held[person] += 1
                self._last_turn[person] = next(self._clock)
                turn.set_result(None)
