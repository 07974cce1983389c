"""Every worker process by what it is for, and whose turn it is on each."""

import asyncio
import itertools
import logging
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from descentlab.engine.warmup import is_compiled
from descentlab.jobs.errors import WorkerLost
from descentlab.jobs.process import Worker
from descentlab.jobs.worker import runs

T = TypeVar("T")
log = logging.getLogger(__name__)
MOST_DEATHS = 4  # of workers, while doing one thing, before that thing is blamed
IDLE_SECONDS = 600
_WARM_LIVE_WORKERS = 4
_EXTRA_WORKERS = 4  # for people who would otherwise wait behind others' long work
_SECONDS_FOR_THE_FIRST_PAGE = 3


class FairSemaphore:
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


class Pool:
    """Workers for calls that leave no state behind. The last `extra` are as in `FairSemaphore`."""

    def __init__(self, workers: list[Worker], extra: int = 0) -> None:
        self.workers = workers
        self.cores = len(workers) - extra
        self._idle = workers[::-1]  # a stack, so that warm workers are used before cold ones
        self._turns = FairSemaphore(self.cores, extra)

    @asynccontextmanager
    async def lease(self, person: str) -> AsyncIterator[Worker]:
        async with self._turns.take(person):
            worker = self._idle.pop()
            try:
                yield worker
            finally:
                self._idle.append(worker)


@dataclass(eq=False)
class Home:
    """A worker, and the runs that take turns on it."""

    worker: Worker
    turns: FairSemaphore = field(default_factory=lambda: FairSemaphore(1))
    runs: int = 0


class Lane:
    """Workers that train runs in slices. A run stays on one, where its state is."""

    def __init__(self, workers: list[Worker], round_seconds: float) -> None:
        self.workers = workers
        self.homes = [Home(worker) for worker in workers]
        self.round_seconds = round_seconds

    def slice_seconds(self, home: Home, watched: bool) -> float:
        """The runs of a worker share one round, so each keeps its frame rate as others join."""
        if home.runs == 1 and not watched:
            return 2 * self.round_seconds  # nobody waits for a frame, so spend less between slices
        return self.round_seconds / min(max(home.runs, 1), 16)

    def home_for(self, previous: Home | None) -> Home:
        """The previous home, unless another has fewer runs."""
        return min(self.homes, key=lambda home: (home.runs, home is not previous))

    def is_crowded(self, home: Home) -> bool:
        """Whether moving one of its runs would even out the load."""
        return home.runs > min(other.runs for other in self.homes) + 1

    @contextmanager
    def settle(self, previous: Home | None) -> Iterator[Home]:
        home = self.home_for(previous)
        home.runs += 1
        try:
            yield home
        finally:
            home.runs -= 1


class Workers:
    """Only live runs have normal priority, so nothing else can slow them."""

    def __init__(self, folder: Path, count: int, memory_bytes: int) -> None:
        def group(role: str, size: int) -> list[Worker]:
            return [Worker(folder, background=role != "live", role=role) for _ in range(size)]

        self.live = Lane(group("live", count), round_seconds=0.012)
        self.large = Lane(group("large", count), round_seconds=0.1)
        self.cells = Pool(group("cells", count + _EXTRA_WORKERS), _EXTRA_WORKERS)
        self.errands = Pool(group("errands", max(count, 2) + _EXTRA_WORKERS), _EXTRA_WORKERS)
        self.compiled = asyncio.Event()
        self._cores = count
        self._memory_bytes = memory_bytes
        self._kept_warm = [*self.live.workers[:_WARM_LIVE_WORKERS], self.errands.workers[0]]
        self._all = [
            w for g in (self.live, self.large, self.cells, self.errands) for w in g.workers
        ]
        if is_compiled():
            self.compiled.set()

    async def warm_up(self) -> None:
        """One worker compiles the kernels, if need be; the others then load them from disk."""
        try:
            if is_first_start := not self.compiled.is_set():
                await persist(self.live.workers[0], runs.warm_up)
                self.compiled.set()
            *live, errands = self._kept_warm
            await asyncio.gather(*(persist(worker, runs.warm_up) for worker in live))
            await asyncio.sleep(_SECONDS_FOR_THE_FIRST_PAGE)
            await persist(errands, runs.warm_up)
            if is_first_start:  # or else the first kernel study would stand still for as long
                await persist(self.errands.workers[-1], runs.warm_up, "float64")
        except Exception:
            log.exception("The engine could not be prepared ahead of the first job.")
            self.compiled.set()

    async def errand(self, person: str, function: Callable[..., T], *args: Any) -> T:
        async with self.errands.lease(person) as worker:
            return await persist(worker, function, *args)

    def inspect(self) -> None:
        """Share out idle cores, enforce the memory limit, and end long idle workers."""
        self._lend_idle_cores()
        for worker in self._all:
            worker.limit_memory(self._memory_bytes)
            idle = not worker.is_busy and time.monotonic() - worker.last_used > IDLE_SECONDS
            if idle and worker not in self._kept_warm:
                worker.kill()

    def _lend_idle_cores(self) -> None:
        # A run counts between its slices too. An idle worker hears what it would get by starting.
        homes = (*self.live.homes, *self.large.homes)
        busy = {home.worker for home in homes if home.runs} | {w for w in self._all if w.is_busy}
        borrowers = sum(worker.background for worker in busy)
        for worker in self._all:
            joins = worker not in busy
            idle_cores = max(self._cores - len(busy) - joins, 0)
            worker.lend_cores(idle_cores // (borrowers + joins) if worker.background else 0)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._all))


async def persist(worker: Worker, function: Callable[..., T], *args: Any) -> T:
    """Repeat a call whose worker dies, until the call itself seems to be the cause."""
    for _ in range(MOST_DEATHS):
        try:
            return await worker.call(function, *args)
        except WorkerLost:
            log.warning("A worker process ended unexpectedly; starting another.")
    raise too_many_deaths()


def too_many_deaths() -> WorkerLost:
    return WorkerLost(
        f"Its worker process died {MOST_DEATHS} times, perhaps for lack of memory. "
        "Use a smaller model, batch or data, or try again."
    )
