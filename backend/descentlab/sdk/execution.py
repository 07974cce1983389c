"""Carry out a job in this process, from its spec to all that is kept of it."""

import asyncio
import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING, Any

import orjson
from threadpoolctl import threadpool_limits

from descentlab.data import mnist
from descentlab.data.library import FolderLibrary, Library
from descentlab.data.prepare import load
from descentlab.data.tables.text import tidy
from descentlab.engine import warmup
from descentlab.engine.cores import limit_spare_cores
from descentlab.experiments.history import History
from descentlab.experiments.setup import Setup, resolve
from descentlab.experiments.study import Cell, Heartbeat, Study, stamped, study_summary
from descentlab.exports.files import cells_with_curves
from descentlab.exports.saved import Saved
from descentlab.jobs.executors import CellRunner, CellWork, Finished, LocalCells
from descentlab.jobs.machine import usable_cores
from descentlab.jobs.process import Worker
from descentlab.jobs.scheduler import Pool
from descentlab.jobs.worker.protocol import Abandoned, Context
from descentlab.sdk.progress import Bar, Control, score_note, supervised
from descentlab.spec.job import JobSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.version import VERSION
from descentlab.wire import Json, to_json

if TYPE_CHECKING:
    from descentlab.experiments.trainers.pytorch import CustomNetwork
_SLICE_SECONDS = 0.05
_STOP_SECONDS = 0.05  # between looks at whether to stop
# Of a cell's time, about this much holds the interpreter's lock, and so cannot be shared out.
_LOCKED_SECONDS = 0.004
_LOCKED_SECONDS_AN_EPOCH = 1e-5  # under early stopping, which scores each one
_WORTH_PROCESSES_SECONDS = 3.0  # a worker takes about one to start
_LONG_SECONDS = 30.0
_PARCEL = "job"


@dataclass(frozen=True, eq=False)
class LocalJob:
    spec: JobSpec
    library: Library
    custom: "CustomNetwork | None" = None
    reading: Json = field(default_factory=dict)

    @cached_property
    def study(self) -> Study[Any]:
        """One of its own, so that the data which it prepares is freed with the job."""
        if self.spec.kind == "ntk":
            from descentlab.experiments.ntk.study import NtkStudy

            return NtkStudy(self.custom)
        from descentlab.experiments.sweep.study import SweepStudy

        return SweepStudy(self.custom)

    @property
    def title(self) -> str:
        return tidy(self.spec.name or "") or self.spec.kind

    @property
    def marks(self) -> Json:
        """What a result must say besides, where the spec does not tell the whole story."""
        custom = {"custom_network": {"row_shape": self.custom.row_shape}} if self.custom else {}
        return custom | ({"reading": self.reading} if self.reading else {})

    def like_a_worker(self) -> AbstractContextManager[Any]:
        """PyTorch's bits change with its number of threads, and a cell's must not."""
        return self.custom.on_one_thread() if self.custom else nullcontext()

    def run_cell(self, index: int, heartbeat: Heartbeat) -> Cell:
        with self.like_a_worker():
            return self.study.run_cell(self.spec, index, self.library, heartbeat)


@dataclass(frozen=True)
class Cores:
    """Where a study's cells run: by default, on every core of this machine."""

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, int) and self.workers > 0):
            raise Refusal("Give a number of cores, 1 or more, or None for all.", "workers")


def execute(job: LocalJob, bar: Bar, cores: Cores, earlier: Saved | None) -> tuple[Saved, bool]:
    """The outcome, and whether Ctrl-C cut it short."""
    try:
        _fetch_mnist(job, bar)
        if isinstance(job.spec, TrainSpec):
            if earlier:
                raise Refusal("Only a sweep or a kernel comparison can be resumed.")
            work = partial(_train, job, resolve(job.spec, job.library), cores)
        else:
            job = replace(job, spec=job.study.resolve(job.spec, job.library))
            work = partial(_study, job, _finished_cells(job, earlier) if earlier else [], cores)
        if not job.custom and not warmup.is_compiled():
            bar.show(0, "compiling the engine, on first use only", at_once=True)
            warmup.warm_up()
        return supervised(work, bar)
    finally:
        bar.close()


def _finished_cells(job: LocalJob, earlier: Saved) -> list[Cell]:
    if earlier.settings != Saved(job.spec, job.marks).settings or earlier.is_custom != bool(
        job.custom
    ):
        raise Refusal("That result is of another spec, so this job cannot go on from it.")
    if earlier.result["version"] != VERSION:
        raise Refusal(f"That result is from version {earlier.result['version']}. Start anew.")
    earlier.check_rows(load(job.spec.data, job.spec.seed, job.library))
    return cells_with_curves(earlier)


def _fetch_mnist(job: LocalJob, bar: Bar) -> None:
    if job.spec.data.source == "mnist" and isinstance(job.library, FolderLibrary):
        mnist.download(job.library.mnist_folder, lambda share: bar.show(share, "downloading MNIST"))


def _train(job: LocalJob, setup: Setup, cores: Cores, control: Control) -> Saved:
    from descentlab.experiments.run import Run
    from descentlab.experiments.trainers.native import engine_trainer
    from descentlab.exports.saved import saved_run

    epochs = setup.spec.training.epochs
    alone = job.like_a_worker() if cores.workers == 1 else nullcontext()
    with alone, cores_a_job(cores.workers) if cores.workers else nullcontext():
        run = Run(setup, make_trainer=job.custom or engine_trainer)
        pieces = [run.advance(0)]
        while run.status == "running" and not control.stopping:
            pieces.append(run.advance(seconds=_SLICE_SECONDS))
            control.share = run.epoch / max(epochs, 1)
            control.note = f"epoch {run.epoch:,}/{epochs:,}  {score_note(run.metrics)}"
    if run.status == "done":
        control.share = 1
    status = "cancelled" if run.status == "running" else run.status
    body = {**_as_sent(run.summary() | job.marks), "history": History.join(pieces).columns}
    return saved_run(run, stamped("train", setup.spec.seed, status, body))


def _study(job: LocalJob, cells: list[Cell], cores: Cores, control: Control) -> Saved:
    import asyncio

    estimates = job.study.estimate(job.spec, job.library)
    asyncio.run(_add_cells(job, cells, estimates, cores, control))
    cells.sort(key=lambda cell: cell.index)
    # The server summarises records that have been through JSON.
    cells = [replace(cell, record=_as_sent(cell.record)) for cell in cells]
    summary = _as_sent(study_summary(job.study, job.spec, cells, job.library) | job.marks)
    status = "done" if len(cells) == len(estimates) else "cancelled"
    body = {"cells": [cell.record for cell in cells], **summary}
    arrays = {cell.index: cell.arrays for cell in cells if cell.arrays}
    return Saved(job.spec, stamped(job.spec.kind, job.spec.seed, status, body), cell_arrays=arrays)


async def _add_cells(
    job: LocalJob, cells: list[Cell], estimates: list[float], cores: Cores, control: Control
) -> None:
    import asyncio

    from descentlab.jobs.executors import CellWork, longest_first
    from descentlab.jobs.machine import usable_cores

    finished = {cell.index for cell in cells}
    missing = [index for index in longest_first(estimates) if index not in finished]
    if not missing:
        return
    remaining = [estimates[index] for index in missing]
    total = sum(remaining)

    async def keep(cell: Cell) -> None:
        cells.append(cell)
        whole = len(cells) == len(estimates)
        control.share = 1 if whole else control.share + estimates[cell.index] / total
        control.note = f"{len(cells):,}/{len(estimates):,} cells"

    control.note = f"{len(cells):,}/{len(estimates):,} cells"
    work = CellWork("local", "", job.spec.model_dump_json().encode(), missing)
    runner = (
        cluster_runner(job, cores.scheduler)
        if cores.scheduler
        else local_runner(job, remaining, cores.workers or usable_cores())
    )
    running = asyncio.create_task(runner.run(work, keep))
    try:
        while not running.done() and not control.stopping:
            await asyncio.wait([running], timeout=_STOP_SECONDS)
        if running.cancel():
            await asyncio.wait([running])
        else:
            running.result()
    finally:
        await runner.close()


def _as_sent(value: Json) -> Json:
    """As it would arrive from the server: plain, with None for a number that is not finite."""
    return dict(orjson.loads(to_json(value)))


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
        await LocalCells(self._pool, _run_cell_in_worker).run(work, finished)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._pool.workers))
        self._folder.cleanup()


@lru_cache(maxsize=1)
def _job_in(folder: Path) -> LocalJob:
    with (folder / _PARCEL).open("rb") as parcel:
        sys.path[:] = pickle.load(parcel)
        job: LocalJob = pickle.load(parcel)
    return job


def _run_cell_in_worker(context: Context, _job_id: str, index: int) -> Cell:
    return _job_in(context.folder).run_cell(index, context.heartbeat)


@contextmanager
def cores_a_job(count: int) -> Iterator[None]:
    former = limit_spare_cores(count - 1)
    limit_spare_cores(min(former, count - 1))
    try:
        yield
    finally:
        limit_spare_cores(former)
