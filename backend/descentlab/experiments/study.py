"""A study is a job made of independent cells. One loop runs them, wherever they are computed."""

import asyncio
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Generic, Literal, Protocol, Self, TypeVar

from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, load, prepare
from descentlab.data.samples import Array
from descentlab.experiments.reports import DataFacts, Stamp, data_facts
from descentlab.experiments.setup import Setup, resolve_with, with_split_columns
from descentlab.experiments.trainers import NATIVE, Backend
from descentlab.spec.data import Data, StoredData
from descentlab.spec.train import TrainSpec, Trials
from descentlab.tangent.predictors import carry_on
from descentlab.wire import Answer, Json, as_sent

SpecT = TypeVar("SpecT", bound=Trials)
# Called several times a second while a cell works. It raises to abandon the cell.
Heartbeat = Callable[[], None]

SLICE_SECONDS = 0.1  # of training, between heartbeats
# A few cells wait at each core, to hide the delays of sending and storing them. Handing over all
# at once would make a later job wait for the whole of an earlier one.
CELLS_A_CORE = 3
# Long cells run first, so a worker meets every trial in turn, and should hold all their data.
MOST_ENTRIES = 512
MOST_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Cell:
    """A finished cell: a small, plain record for lists and streams, and arrays fetched apart."""

    index: int
    record: Json
    arrays: Mapping[str, Array] = field(default_factory=dict)


class CellRecord(Answer):
    index: int
    trial: int
    seed: int
    status: Literal["done", "diverged"]
    parameters: int
    sizes: dict[str, int]
    data_hash: str


class StudyReport(Stamp):
    data: DataFacts


@dataclass(frozen=True, eq=False)
class _Entry:
    data: Data
    seed: int
    prepared: Prepared
    size: int


@dataclass
class DataCache:
    """Prepared data, kept for the other cells of its trial."""

    entries: list[_Entry] = field(default_factory=list)

    def prepared(self, data: Data, seed: int, library: Library) -> Prepared:
        seed = seed if data.seed is None else data.seed
        # Two libraries can hold different rows under one name.
        stored = library.samples(data) if isinstance(data, StoredData) else None
        for entry in self.entries:
            same_rows = stored is None or entry.prepared.samples is stored
            if entry.seed == seed and same_rows and entry.data == data:
                return entry.prepared
        self._make_room()
        prepared = prepare(data, seed, library)
        size = prepared.samples.x.nbytes + sum(rows.x.nbytes for rows in prepared.parts.values())
        self.entries = [_Entry(data, seed, prepared, size), *self.entries]
        return prepared

    def _make_room(self) -> None:
        newest = self.entries[: MOST_ENTRIES - 1]
        totals = list(accumulate(entry.size for entry in newest))
        self.entries = newest[: bisect_right(totals, MOST_BYTES)]


@dataclass(frozen=True, eq=False)
class Study(ABC, Generic[SpecT]):
    spec: SpecT
    library: Library
    backend: Backend = NATIVE
    cache: DataCache = field(default_factory=DataCache)

    @abstractmethod
    def _with_defaults(self) -> SpecT:
        """The spec with the defaults that depend on the data, or else a `Refusal`."""

    @abstractmethod
    def estimates(self) -> list[float]:
        """Each cell's expected seconds on one core, by index."""

    @abstractmethod
    def _run_cell(self, index: int, heartbeat: Heartbeat) -> tuple[Json, Mapping[str, Array]]: ...

    @abstractmethod
    def summarise(self, cells: Sequence[Cell]) -> Mapping[str, object]:
        """What the cells finished so far show."""

    @staticmethod
    @abstractmethod
    def cell_row(record: Json) -> Json:
        """A record as a flat row, for spreadsheets and data frames."""

    def awaited_cells(self) -> Iterable[int]:
        """Those that someone who watches is waiting for."""
        return ()

    def sources(self) -> Iterable[Data]:
        """All the data that the cells load."""
        return [self.spec.data]

    def resolved(self) -> Self:
        study = replace(self, spec=with_split_columns(self.spec, self.library))
        return replace(study, spec=study._with_defaults())

    def setup(self, run: TrainSpec) -> Setup:
        return resolve_with(run, self.cache.prepared(run.data, run.seed, self.library))

    def schedule(self, finished: Container[int]) -> dict[int, float]:
        """The other cells' estimates, in order. With the longest first, cores finish together."""
        seconds = self.estimates()
        longest_first = sorted(range(len(seconds)), key=lambda index: -seconds[index])
        order = [*self.awaited_cells(), *longest_first]
        return {index: seconds[index] for index in order if index not in finished}

    def run_cell(self, index: int, heartbeat: Heartbeat = carry_on) -> Cell:
        """The same numbers wherever and whenever it runs."""
        with self.backend.on_one_thread():
            record, arrays = self._run_cell(index, heartbeat)
        return Cell(index, as_sent({"index": index, **record}), arrays)

    def summary(self, cells: Sequence[Cell]) -> Json:
        """The result, less its stamp and its `cells`."""
        samples = load(self.spec.data, self.spec.seed, self.library)
        return as_sent({**self.summarise(cells), "data": data_facts(self.spec, samples)})


class Executor(Protocol):
    """Where cells are computed: on threads, worker processes or a cluster."""

    async def count_cores(self) -> int: ...

    async def run_cell(self, index: int) -> Cell: ...


async def run_cells(
    schedule: Mapping[int, float],
    executor: Executor,
    keep: Callable[[Cell, float], Awaitable[None]],
) -> None:
    """Hand each cell to `keep`, with the share of the work done. Cancelling frees the cores."""
    waiting, total, achieved = iter(schedule), sum(schedule.values()), 0.0

    async def run_some() -> None:
        nonlocal achieved
        for index in waiting:
            cell = await executor.run_cell(index)
            achieved += schedule[index]
            await keep(cell, min(achieved / total, 1))

    tasks: list[asyncio.Task[None]] = []
    try:
        async with asyncio.TaskGroup() as group:
            while not tasks or (await asyncio.wait(tasks, timeout=1))[1]:
                # Counted again and again, because a cluster can grow.
                wanted = CELLS_A_CORE * await executor.count_cores()
                tasks += [group.create_task(run_some()) for _ in range(wanted - len(tasks))]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
