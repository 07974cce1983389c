"""Run a study's cells on Dask workers, which share no disk with the server."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from descentlab.data.library import Library, MemoryLibrary, source_key
from descentlab.engine.cores import limit_spare_cores
from descentlab.experiments.kinds import study_class
from descentlab.experiments.study import Cell, Study
from descentlab.jobs.process import Abandoned
from descentlab.jobs.scheduler import too_many_deaths
from descentlab.spec.data import StoredData
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.refusal import Refusal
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


@dataclass(frozen=True)
class ClusterExecutor:
    address: str
    client: Any
    study: Any  # a future

    async def count_cores(self) -> int:
        """Workers may be starting or restarting, so wait a while for the first."""
        deadline = time.monotonic() + WORKERLESS_SECONDS
        while not (threads := await self.client.nthreads()):
            if time.monotonic() > deadline:
                raise Refusal(
                    f"The Dask scheduler at {self.address} has no workers. Start some with "
                    f"`dask worker {self.address}`, and resume this job."
                )
            await asyncio.sleep(0.25)
        return int(sum(threads.values()))

    async def run_cell(self, index: int) -> Cell:
        cell: Cell = await self.client.submit(_run_cell, self.study, index, pure=False)
        return cell


@asynccontextmanager
async def connected(
    address: str, spec_json: bytes, library: Library
) -> AsyncIterator[ClusterExecutor]:
    """Each job has its own client. Closing it, however that happens, cancels its cells."""
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    rows = await asyncio.to_thread(_stored_rows, spec_json, library)
    async with _client(address) as client:
        await _check_installed(client, address)
        # Scattered data dies with its worker. A task's result is made again.
        study = client.submit(_unpack, VERSION, spec_json, rows, pure=False)
        try:
            yield ClusterExecutor(address, client, study)
        except KilledWorker:
            raise too_many_deaths() from None
        except (OSError, FutureCancelledError):
            raise Refusal(
                f"The Dask scheduler at {address} was lost. Finished cells are kept: "
                "resume this job once it is back."
            ) from None


async def count_cores(address: str) -> int:
    async with _client(address) as client:
        return max(1, sum((await client.nthreads()).values()))


@asynccontextmanager
async def _client(address: str) -> AsyncIterator[Any]:
    try:
        client = await Client(
            address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError):
        raise Refusal(
            f"No Dask scheduler answers at {address}. Start it and try again, "
            "or run the server without --scheduler."
        ) from None
    try:
        yield client
    finally:
        await client.close(timeout=1)


async def _check_installed(client: Any, address: str) -> None:
    """The scheduler unpickles each task too, though it runs none."""
    found = await client.get_versions(packages=["descentlab"])
    places = {"scheduler": [found["scheduler"]], "workers": found["workers"].values()}
    for name, machines in places.items():
        if not all(machine["packages"].get("descentlab") for machine in machines):
            raise Refusal(
                f"Descent Lab is missing on the Dask {name} at {address}. Install version "
                f"{VERSION} for the scheduler and each worker, restart them, and resume this job."
            )


def _study(spec_json: bytes, library: Library) -> Study[Any]:
    spec = JOB_SPEC.validate_json(spec_json)
    return study_class(spec.kind)(spec, library)


def _stored_rows(spec_json: bytes, library: Library) -> MemoryLibrary:
    """Whatever the cells would read from the server's disk."""
    rows = MemoryLibrary()
    for data in _study(spec_json, library).sources():
        if isinstance(data, StoredData) and source_key(data) not in rows.held:
            rows.add(data, library.samples(data))
    return rows


# The rest runs on a Dask worker.


def _unpack(version: str, spec_json: bytes, library: Library) -> tuple[str, Study[Any]]:
    return version, _study(spec_json, library)


def _run_cell(job: tuple[str, Study[Any]], index: int) -> Cell | None:
    version, study = job
    if version != VERSION:
        raise Refusal(
            f"A Dask worker has Descent Lab {VERSION}, and the server {version}. "
            "Install the same version on both, and resume this job."
        )
    _keep_to_one_core()
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def heartbeat() -> None:
        # Dask cannot stop a running task. It only marks it, so the task must look.
        if task.state == "cancelled":
            raise Abandoned

    try:
        return study.run_cell(index, heartbeat)
    except Abandoned:
        return None


@cache
def _keep_to_one_core() -> None:
    """Dask gives each task one core, and BLAS's bits change with its count of threads."""
    threadpool_limits(1)
    limit_spare_cores(0)
