"""Every worker process, by what it is for."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from descentlab.engine.warmup import is_compiled
from descentlab.jobs.deferred import Deferred
from descentlab.jobs.errors import WorkerLost
from descentlab.jobs.pools import Lane, Pool
from descentlab.jobs.process import Worker

T = TypeVar("T")
log = logging.getLogger(__name__)

MOST_DEATHS = 4  # of workers, while doing one thing, before that thing is blamed
IDLE_SECONDS = 600
_WARM_LIVE_WORKERS = 4
_EXTRA_WORKERS = 4  # for people who would otherwise wait behind others' long work
_SECONDS_FOR_THE_FIRST_PAGE = 3
_WARM_UP = Deferred("descentlab.jobs.worker.slices:warm_up")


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
                await persist(self.live.workers[0], _WARM_UP)
                self.compiled.set()
            *live, errands = self._kept_warm
            await asyncio.gather(*(persist(worker, _WARM_UP) for worker in live))
            await asyncio.sleep(_SECONDS_FOR_THE_FIRST_PAGE)
            await persist(errands, _WARM_UP)
            if is_first_start:  # or else the first kernel study would stand still for as long
                await persist(self.errands.workers[-1], _WARM_UP, "float64")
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
