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
from typing import TypeVar, TypeVarTuple

from descentlab.engine.warmup import is_compiled
from descentlab.experiments.study import Cell
from descentlab.jobs.process import Context, Worker
from descentlab.jobs.worker.runs import warm_up
from descentlab.spec.refusal import WorkerLost

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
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
        self._semaphore = FairSemaphore(self.cores, extra)

    @asynccontextmanager
    async def lease(self, person: str) -> AsyncIterator[Worker]:
        async with self._semaphore.take(person):
            worker = self._idle.pop()
            try:
                yield worker
            finally:
                self._idle.append(worker)

    async def call(self, person: str, function: Callable[[Context, *Ts], T], *args: *Ts) -> T:
        async with self.lease(person) as worker:
            return await call_with_retries(worker, function, *args)


@dataclass(frozen=True)
class PoolExecutor:
    """One person's cells on a pool's workers."""

    pool: Pool
    person: str
    function: Callable[[Context, int], Cell]

    async def count_cores(self) -> int:
        return self.pool.cores

    async def run_cell(self, index: int) -> Cell:
        return await self.pool.call(self.person, self.function, index)


@dataclass(eq=False)
class RunWorker:
    """A worker, and the runs that take turns on it."""

    worker: Worker
    semaphore: FairSemaphore = field(default_factory=lambda: FairSemaphore(1))
    runs: int = 0


class RunPool:
    """Workers that train runs in slices. A run stays on one, where its state is."""

    def __init__(self, workers: list[Worker], round_seconds: float) -> None:
        self.workers = workers
        self.hosts = [RunWorker(worker) for worker in workers]
        self.round_seconds = round_seconds

    def slice_seconds(self, host: RunWorker, watched: bool) -> float:
        """The runs of a worker share one round, so each keeps its frame rate as others join."""
        if host.runs == 1 and not watched:
            return 2 * self.round_seconds  # nobody waits for a frame, so spend less between slices
        return self.round_seconds / min(max(host.runs, 1), 16)

    def host_for(self, previous: RunWorker | None) -> RunWorker:
        """The previous host, unless another has fewer runs."""
        return min(self.hosts, key=lambda host: (host.runs, host is not previous))

    def is_crowded(self, host: RunWorker) -> bool:
        """Whether moving one of its runs would even out the load."""
        return host.runs > min(other.runs for other in self.hosts) + 1

    @contextmanager
    def assign(self, previous: RunWorker | None) -> Iterator[RunWorker]:
        host = self.host_for(previous)
        host.runs += 1
        try:
            yield host
        finally:
            host.runs -= 1


class Workers:
    """Only live runs have normal priority, so nothing else can slow them."""

    def __init__(self, folder: Path, count: int, memory_bytes: int) -> None:
        def group(role: str, size: int) -> list[Worker]:
            return [Worker(folder, background=role != "live", role=role) for _ in range(size)]

        self.live = RunPool(group("live", count), round_seconds=0.012)
        self.large = RunPool(group("large", count), round_seconds=0.1)
        self.cells = Pool(group("cells", count + _EXTRA_WORKERS), _EXTRA_WORKERS)
        self.tasks = Pool(group("tasks", max(count, 2) + _EXTRA_WORKERS), _EXTRA_WORKERS)
        self.compiled = asyncio.Event()
        self._cores = count
        self._memory_bytes = memory_bytes
        self._kept_warm = [*self.live.workers[:_WARM_LIVE_WORKERS], self.tasks.workers[0]]
        self._all = [w for g in (self.live, self.large, self.cells, self.tasks) for w in g.workers]
        if is_compiled():
            self.compiled.set()

    async def warm_up(self) -> None:
        """One worker compiles the kernels, if need be; the others then load them from disk."""
        try:
            if is_first_start := not self.compiled.is_set():
                await call_with_retries(self.live.workers[0], warm_up)
                self.compiled.set()
            *live, tasks = self._kept_warm
            await asyncio.gather(*(call_with_retries(worker, warm_up) for worker in live))
            await asyncio.sleep(_SECONDS_FOR_THE_FIRST_PAGE)
            await call_with_retries(tasks, warm_up)
            if is_first_start:  # or else the first kernel study would stand still for as long
                await call_with_retries(self.tasks.workers[-1], warm_up, "float64")
        except Exception:
            log.exception("The engine could not be prepared ahead of the first job.")
            self.compiled.set()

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
        hosts = (*self.live.hosts, *self.large.hosts)
        busy = {host.worker for host in hosts if host.runs} | {w for w in self._all if w.is_busy}
        borrowers = sum(worker.background for worker in busy)
        for worker in self._all:
            joins = worker not in busy
            idle_cores = max(self._cores - len(busy) - joins, 0)
            worker.lend_cores(idle_cores // (borrowers + joins) if worker.background else 0)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._all))


async def call_with_retries(worker: Worker, function: Callable[[Context, *Ts], T], *args: *Ts) -> T:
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
