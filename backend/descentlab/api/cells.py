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

from descentlab.api.crews import cores_a_job
from descentlab.api.local_job import LocalJob
from descentlab.experiments.study import Cell
from descentlab.jobs.cells import CellRunner, CellWork, Finished, LocalCells
from descentlab.jobs.machine import usable_cores
from descentlab.jobs.pools import Pool
from descentlab.jobs.process import Worker
from descentlab.jobs.worker.context import Abandoned, Context
from descentlab.spec.refusal import Refusal

# Of a cell's time, about this much holds the interpreter's lock, and so cannot be shared out.
_LOCKED_SECONDS = 0.004
_LOCKED_SECONDS_AN_EPOCH = 1e-5  # under early stopping, which scores each one
_WORTH_PROCESSES_SECONDS = 3.0  # a worker takes about one to start
_LONG_SECONDS = 30.0
_PARCEL = "job"


def local_runner(
    job: LocalJob, estimates: list[float], workers: int
) -> "ThreadCells | ProcessCells":
    """Threads start at once and share the rows. Processes are for work that Python holds up, and
    for long work, whose last large cells can then tell that other cores have fallen idle."""
    count, training = min(workers, len(estimates)), job.spec.training
    scored_epochs = training.epochs if training.patience else 0
    locked = len(estimates) * (_LOCKED_SECONDS + _LOCKED_SECONDS_AN_EPOCH * scored_epochs)
    seconds = sum(estimates) / count
    held_up = locked > max(_WORTH_PROCESSES_SECONDS, seconds / 2)
    is_long = seconds > _LONG_SECONDS and workers >= usable_cores()
    if count > 1 and (job.custom or held_up or is_long):
        return ProcessCells(job, count)
    return ThreadCells(job, count, workers // count)


def cluster_runner(job: LocalJob, scheduler: str) -> CellRunner:
    if job.custom:
        raise Refusal("A custom network runs on this machine only. Leave it out.", "scheduler")
    from descentlab.jobs.cluster import ClusterCells

    return ClusterCells(scheduler, job.library)


@dataclass(frozen=True)
class ThreadCells:
    """The kernels and NumPy release the interpreter's lock."""

    job: LocalJob
    threads: int
    cores_each: int

    async def run(self, work: CellWork, finished: Finished) -> None:
        import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be limited)

        loop, abandoned = asyncio.get_running_loop(), Event()
        done: list[Cell] = []

        def heartbeat() -> None:
            if abandoned.is_set():
                raise Abandoned

        def run_cell(index: int) -> None:
            heartbeat()
            done.append(self.job.run_cell(index, heartbeat))

        async def hand_over() -> None:
            while done:
                await finished(done.pop())

        # The limits are the whole process's, so one cell's end must not lift them for the others.
        with (
            threadpool_limits(1),
            cores_a_job(self.cores_each),
            ThreadPoolExecutor(self.threads) as threads,
        ):
            cells = [loop.run_in_executor(threads, run_cell, index) for index in work.indices]
            try:
                for cell in asyncio.as_completed(cells):
                    await cell
                    await hand_over()
            finally:
                abandoned.set()
                await asyncio.gather(*cells, return_exceptions=True)
                await hand_over()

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
