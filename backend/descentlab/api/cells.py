"""Run a study's cells on this machine's cores, as the server's `CellRunner`s do."""

import asyncio
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from threadpoolctl import threadpool_limits

from descentlab.api.local_job import LocalJob
from descentlab.experiments.study import Cell
from descentlab.jobs.cells import CellRunner, CellWork, Finished, LocalCells
from descentlab.jobs.pools import Pool
from descentlab.jobs.process import Worker
from descentlab.jobs.worker.context import Abandoned, Context
from descentlab.spec.refusal import Refusal

# Of a cell's time, about this much holds the interpreter's lock, and so cannot be shared out.
_LOCKED_SECONDS = 0.002
_WORTH_PROCESSES_SECONDS = 3.0  # a worker takes about one to start
_PARCEL = "job"


def local_runner(job: LocalJob, estimates: list[float], workers: int) -> CellRunner:
    """Threads start at once and share the rows, so processes are for work that Python holds up."""
    workers = min(workers, len(estimates))
    locked = _LOCKED_SECONDS * len(estimates)
    held_up = locked > max(_WORTH_PROCESSES_SECONDS, sum(estimates) / workers / 2)
    if workers > 1 and (job.custom or held_up):
        return ProcessCells(job, workers)
    return ThreadCells(job, workers)


def cluster_runner(job: LocalJob, scheduler: str) -> CellRunner:
    if job.custom:
        raise Refusal("A custom network runs on this machine only. Leave it out.", "scheduler")
    from descentlab.jobs.cluster import ClusterCells

    return ClusterCells(scheduler, job.library)


@dataclass(frozen=True)
class ThreadCells:
    """The kernels and NumPy release the interpreter's lock."""

    job: LocalJob
    workers: int

    async def run(self, work: CellWork, finished: Finished) -> None:
        loop, abandoned = asyncio.get_running_loop(), Event()

        def heartbeat() -> None:
            if abandoned.is_set():
                raise Abandoned

        # The limit is the whole process's, so one cell's end must not lift it for the others.
        with threadpool_limits(1), ThreadPoolExecutor(self.workers) as threads:
            cells = [
                loop.run_in_executor(threads, self.job.run_cell, index, heartbeat)
                for index in work.indices
            ]
            try:
                for cell in asyncio.as_completed(cells):
                    await finished(await cell)
            finally:
                abandoned.set()
                threads.shutdown(wait=False, cancel_futures=True)
                await asyncio.gather(*cells, return_exceptions=True)

    async def close(self) -> None:
        """The threads end with each run."""


class ProcessCells:
    """The server's workers. They never import the caller's script, so it needs no guard."""

    def __init__(self, job: LocalJob, workers: int) -> None:
        self._job = replace(job)  # without the data that it has prepared
        self._folder = TemporaryDirectory(prefix="descentlab-")
        self._pool = Pool(
            [Worker(Path(self._folder.name), background=False) for _ in range(workers)]
        )

    async def run(self, work: CellWork, finished: Finished) -> None:
        with Path(self._folder.name, _PARCEL).open("wb") as parcel:
            pickle.dump(sys.path, parcel)  # where the modules of a custom network are found
            pickle.dump(self._job, parcel, pickle.HIGHEST_PROTOCOL)
        await LocalCells(self._pool, _run_cell).run(work, finished)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._pool.workers))
        self._folder.cleanup()


@lru_cache(maxsize=1)
def _job_in(folder: Path) -> LocalJob:
    with (folder / _PARCEL).open("rb") as parcel:
        sys.path[:] = pickle.load(parcel)
        job: LocalJob = pickle.load(parcel)
    return job


def _run_cell(context: Context, _job_id: str, index: int) -> Cell:
    return _job_in(context.folder).run_cell(index, context.heartbeat)
