"""Run a study's cells on Dask workers, which share no disk with the server."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from descentlab.data.library import Library, MemoryLibrary, source_key
from descentlab.engine.cores import limit_spare_cores
from descentlab.experiments.kinds import study_for
from descentlab.experiments.study import Cell
from descentlab.jobs.executors import CellWork, Finished
from descentlab.jobs.scheduler import too_many_deaths
from descentlab.spec.data import StoredData
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec
from descentlab.version import VERSION

try:
    import dask
    from distributed import Client, KilledWorker, get_worker
    from distributed.client import FutureCancelledError

except ModuleNotFoundError:
    raise Refusal(
        "--scheduler needs Dask. In the repository, run: pip install '.[cluster]'"
    ) from None
CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 120
# A few cells wait at each core, to hide the scheduler's delay. Submitting them all at once would
# make a later job wait for the whole of an earlier one.
CELLS_A_CORE = 3


@dataclass
class ClusterCells:
    address: str
    library: Library

    def __post_init__(self) -> None:
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})

    async def run(self, work: CellWork, finished: Finished) -> None:
        """Each job has its own client. Closing it, however that happens, cancels its cells."""
        rows = await asyncio.to_thread(_stored_rows, work.spec_json, self.library)
        async with self._connected() as client:
            # Scattered data dies with its worker. A task's result is made again.
            job = client.submit(unpack, VERSION, work.spec_json, rows, pure=False)
            try:
                await self._run_cells(client, job, work, finished)
            except KilledWorker:
                raise too_many_deaths() from None
            except (OSError, FutureCancelledError):
                raise Refusal(
                    f"The Dask scheduler at {self.address} was lost. Finished cells are kept: "
                    "resume this job once it is back."
                ) from None

    async def count_cores(self) -> int:
        async with self._connected() as client:
            return max(1, sum((await client.nthreads()).values()))

    async def close(self) -> None:
        """No connection outlives its job."""

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Any]:
        try:
            client = await Client(
                self.address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError):
            raise Refusal(
                f"No Dask scheduler answers at {self.address}. Start it and try again, "
                "or run the server without --scheduler."
            ) from None
        try:
            yield client
        finally:
            await client.close(timeout=1)

    async def _run_cells(self, client: Any, job: Any, work: CellWork, finished: Finished) -> None:
        async def run_one(index: int) -> Cell:
            cell: Cell = await client.submit(run_cell, job, index, pure=False)
            return cell

        waiting, cores, counted = iter(work.indices), 0, 0.0
        running: set[asyncio.Task[Cell]] = set()
        try:
            while True:
                if not cores or time.monotonic() - counted > 1:
                    cores, counted = await self._wait_for_cores(client), time.monotonic()
                room = max(0, CELLS_A_CORE * cores - len(running))
                running |= {asyncio.create_task(run_one(index)) for index in islice(waiting, room)}
                if not running:
                    return
                done, _ = await asyncio.wait(running, timeout=1, return_when="FIRST_COMPLETED")
                for task in done:
                    await finished(task.result())
                running -= done
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _wait_for_cores(self, client: Any) -> int:
        """Workers may be starting or restarting, so wait a while for the first."""
        deadline = time.monotonic() + WORKERLESS_SECONDS
        while not (threads := await client.nthreads()):
            if time.monotonic() > deadline:
                raise Refusal(
                    f"The Dask scheduler at {self.address} has no workers. Start some with "
                    f"`dask worker {self.address}`, and resume this job."
                )
            await asyncio.sleep(0.25)
        return int(sum(threads.values()))


def _stored_rows(spec_json: bytes, library: Library) -> MemoryLibrary:
    """Whatever the cells would read from the server's disk."""
    spec, rows = JOB_SPEC.validate_json(spec_json), MemoryLibrary()
    sources = [spec.data]
    if isinstance(spec, SweepSpec) and isinstance(spec.data, StoredData):
        sources = [spec.train_spec(spec.point(point)).data for point in range(spec.point_count)]
    for data in sources:
        if isinstance(data, StoredData) and source_key(data) not in rows.held:
            rows.add(data, library.samples(data))
    return rows


@dataclass(frozen=True, eq=False)
class Job:
    version: str  # the server's
    spec: SweepSpec | NtkSpec
    library: MemoryLibrary


class _Cancelled(Exception):
    """Nobody waits for this cell any more."""


def unpack(version: str, spec_json: bytes, library: MemoryLibrary) -> Job:
    spec = JOB_SPEC.validate_json(spec_json)
    assert not isinstance(spec, TrainSpec)
    return Job(version, spec, library)


def run_cell(job: Job, index: int) -> Cell | None:
    if job.version != VERSION:
        raise Refusal(
            f"A Dask worker has Descent Lab {VERSION}, and the server {job.version}. "
            "Install the same version on both, and resume this job."
        )
    _keep_to_one_core()
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def heartbeat() -> None:
        # Dask cannot stop a running task. It only marks it, so the task must look.
        if task.state == "cancelled":
            raise _Cancelled

    try:
        return study_for(job.spec).run_cell(job.spec, index, job.library, heartbeat)
    except _Cancelled:
        return None


@cache
def _keep_to_one_core() -> None:
    """Dask gives each task one core, and BLAS's bits change with its count of threads."""
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be loaded first)

    threadpool_limits(1)
    limit_spare_cores(0)
