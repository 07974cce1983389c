"""The two ways to share workers: any free one, or the one that holds a run's state."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from descentlab.jobs.process import Worker
from descentlab.jobs.turns import Turns


class Pool:
    """Workers for calls that leave no state behind. The last `extra` are as in `Turns`."""

    def __init__(self, workers: list[Worker], extra: int = 0) -> None:
        self.workers = workers
        self.cores = len(workers) - extra
        self._idle = workers[::-1]  # a stack, so that warm workers are used before cold ones
        self._turns = Turns(self.cores, extra)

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
    turns: Turns = field(default_factory=lambda: Turns(1))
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
