"""Carry out a job in this process, from its spec to all that is kept of it."""

import asyncio
import contextlib
import pickle
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from threadpoolctl import threadpool_limits

from descentlab.data import mnist
from descentlab.data.cells import tidy
from descentlab.data.library import FolderLibrary, Library
from descentlab.data.prepare import load
from descentlab.engine import warmup
from descentlab.engine.cores import limit_spare_cores, usable_cores
from descentlab.experiments.assessment import assess
from descentlab.experiments.kinds import study_class
from descentlab.experiments.reports import History, Status, stamp
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup, resolve
from descentlab.experiments.study import Cell, DataCache, Executor, Study, run_cells
from descentlab.experiments.trainers import NATIVE, Backend
from descentlab.exports.saved import Saved
from descentlab.jobs.process import Abandoned, Context, Worker
from descentlab.jobs.scheduler import Pool, PoolExecutor
from descentlab.sdk.progress import Bar, Control, score_note, supervised
from descentlab.spec.job import JobSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.system import run_async
from descentlab.version import VERSION
from descentlab.wire import Json, as_sent

_SLICE_SECONDS = 0.05  # between looks at whether to stop
# Of a cell's time, about this much holds the interpreter's lock, and so cannot be shared out.
_LOCKED_SECONDS = 0.004
_LOCKED_SECONDS_AN_EPOCH = 1e-5  # under early stopping, which scores each one
_WORTH_PROCESSES_SECONDS = 3.0  # a worker takes about one to start
_LONG_SECONDS = 30.0
_STUDY_FILE = "study"


@dataclass(frozen=True, eq=False)
class LocalJob:
    """A spec together with the rows that it names."""

    spec: JobSpec
    library: Library
    backend: Backend = NATIVE
    reading: Json = field(default_factory=dict)  # what the caller said of how to read a table
    row_shape: tuple[int, ...] = (-1,)  # as a custom network takes a row

    @cached_property
    def study(self) -> Study[Any]:
        return study_class(self.spec.kind)(self.spec, self.library, self.backend)

    @property
    def is_custom(self) -> bool:
        return self.backend.described(self.spec.model) is None

    @property
    def title(self) -> str:
        return tidy(self.spec.name or "") or self.spec.kind

    @property
    def marks(self) -> Json:
        """What a result must say besides, where the spec does not tell the whole story."""
        return self.backend.marks | ({"reading": self.reading} if self.reading else {})

    def report(self, status: Status, findings: Mapping[str, Any]) -> Json:
        return as_sent({**stamp(self.spec.kind, self.spec.seed, status), **findings, **self.marks})


@dataclass(frozen=True)
class Cores:
    """Where a study's cells run: by default, on every core of this machine."""

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, int) and self.workers > 0):
            raise Refusal("Give a number of cores, 1 or more, or None for all.", "workers")


def execute(job: LocalJob, bar: Bar, cores: Cores, earlier: Saved | None) -> tuple[Saved, bool]:
    """The outcome, and whether Ctrl-C cut it short. The cells of `earlier` are not run again."""
    try:
        _fetch_mnist(job, bar)
        if isinstance(job.spec, TrainSpec):
            if earlier:
                raise Refusal("Only a sweep or a kernel comparison can be resumed.")
            work = partial(_train, job, resolve(job.spec, job.library, job.is_custom), cores)
        else:
            study = job.study.resolved()
            job = replace(job, spec=study.spec)
            finished = _finished_cells(job, earlier) if earlier else []
            work = partial(_study, job, study, finished, cores)
        if not job.is_custom and not warmup.is_compiled():
            bar.show(0, "compiling the engine, on first use only", at_once=True)
            warmup.warm_up()
        return supervised(work, bar)
    finally:
        bar.close()


def _finished_cells(job: LocalJob, earlier: Saved) -> list[Cell]:
    now = Saved(job.spec, job.marks)
    if (earlier.settings, earlier.is_custom) != (now.settings, now.is_custom):
        raise Refusal("That result is of another spec, so this job cannot go on from it.")
    if earlier.result["version"] != VERSION:
        raise Refusal(f"That result is from version {earlier.result['version']}. Start anew.")
    earlier.check_rows(load(job.spec.data, job.spec.seed, job.library))
    return earlier.cells()


def _fetch_mnist(job: LocalJob, bar: Bar) -> None:
    if job.spec.data.source == "mnist" and isinstance(job.library, FolderLibrary):
        mnist.download(job.library.mnist_folder, lambda share: bar.show(share, "downloading MNIST"))


@contextlib.contextmanager
def _cores_a_network(count: int) -> Iterator[None]:
    former = limit_spare_cores(count - 1)
    limit_spare_cores(min(former, count - 1))
    try:
        yield
    finally:
        limit_spare_cores(former)


def _train(job: LocalJob, setup: Setup, cores: Cores, control: Control) -> Saved:
    epochs = setup.spec.training.epochs
    alone = job.backend.on_one_thread() if cores.workers == 1 else contextlib.nullcontext()
    with alone, _cores_a_network(cores.workers) if cores.workers else contextlib.nullcontext():
        run = Run(setup, trainer=job.backend.trainer(setup))
        pieces = [run.advance(0)]
        while run.status == "running" and not control.stopping:
            pieces.append(run.advance(seconds=_SLICE_SECONDS))
            control.share = run.epoch / max(epochs, 1)
            control.note = f"epoch {run.epoch:,}/{epochs:,}  {score_note(run.metrics)}"
        findings = {**run.summary(), **assess(run, in_haste=control.stopping)}
    if run.status == "done":
        control.share = 1
    status = Status.CANCELLED if run.status == "running" else Status(run.status)
    history = {"history": History.join(pieces).columns}
    return Saved.of_run(run, job.report(status, findings) | history)


def _study(
    job: LocalJob, study: Study[Any], cells: list[Cell], cores: Cores, control: Control
) -> Saved:
    count, schedule = study.spec.cell_count, study.schedule({cell.index for cell in cells})

    async def keep(cell: Cell, share: float) -> None:
        cells.append(cell)
        control.share = 1 if len(cells) == count else share
        control.note = f"{len(cells):,}/{count:,} cells"

    async def run_until_stopped() -> None:
        async with _executor(job, study, schedule, cores) as executor:
            running = asyncio.create_task(run_cells(schedule, executor, keep))
            while not running.done() and not control.stopping:
                await asyncio.wait([running], timeout=_SLICE_SECONDS)
            running.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await running

    if schedule:
        run_async(run_until_stopped())
    cells.sort(key=lambda cell: cell.index)
    status = Status.DONE if len(cells) == count else Status.CANCELLED
    records = {"cells": [cell.record for cell in cells]}
    return Saved.of_study(job.spec, job.report(status, study.summary(cells)) | records, cells)


def _executor(
    job: LocalJob, study: Study[Any], schedule: Mapping[int, float], cores: Cores
) -> contextlib.AbstractAsyncContextManager[Executor]:
    """Threads start at once and share the rows. Processes are for work that Python holds up, and
    for long work, whose last large cells can then tell that other cores have fallen idle."""
    if cores.scheduler:
        if job.is_custom:
            raise Refusal("A custom network runs on this machine only. Leave it out.", "scheduler")
        from descentlab.jobs.cluster import connected

        return connected(cores.scheduler, job.spec.model_dump_json().encode(), job.library)
    workers, training = cores.workers or usable_cores(), job.spec.training
    count = min(workers, len(schedule))
    scored_epochs = training.epochs if training.patience else 0
    locked = len(schedule) * (_LOCKED_SECONDS + _LOCKED_SECONDS_AN_EPOCH * scored_epochs)
    seconds = sum(schedule.values()) / count
    held_up = locked > max(_WORTH_PROCESSES_SECONDS, seconds / 2)
    is_long = seconds > _LONG_SECONDS and workers >= usable_cores()
    if count > 1 and (job.is_custom or held_up or is_long):
        return _on_processes(study, count)
    return _on_threads(study, count, workers // count)


@dataclass(frozen=True)
class _ThreadExecutor:
    """The kernels and NumPy release the interpreter's lock."""

    study: Study[Any]
    threads: ThreadPoolExecutor
    count: int
    abandoned: Event = field(default_factory=Event)

    async def count_cores(self) -> int:
        return self.count

    async def run_cell(self, index: int) -> Cell:
        running = self.threads.submit(self.study.run_cell, index, self._beat)
        return await asyncio.wrap_future(running)

    def _beat(self) -> None:
        if self.abandoned.is_set():
            raise Abandoned


@contextlib.asynccontextmanager
async def _on_threads(study: Study[Any], count: int, cores_each: int) -> AsyncIterator[Executor]:
    # The limits are the whole process's, so one cell's end must not lift them for the others.
    with threadpool_limits(1), _cores_a_network(cores_each), ThreadPoolExecutor(count) as threads:
        executor = _ThreadExecutor(study, threads, count)
        try:
            yield executor
        finally:
            executor.abandoned.set()


@contextlib.asynccontextmanager
async def _on_processes(study: Study[Any], count: int) -> AsyncIterator[Executor]:
    """The server's workers. They never import the caller's script, so it needs no guard."""
    with TemporaryDirectory(prefix="descentlab-") as folder:
        with Path(folder, _STUDY_FILE).open("wb") as file:
            pickle.dump(sys.path, file)  # where the modules of a custom network are found
            pickle.dump(replace(study, cache=DataCache()), file, pickle.HIGHEST_PROTOCOL)
        workers = [Worker(Path(folder), background=False) for _ in range(count)]
        try:
            yield PoolExecutor(Pool(workers), "", _run_cell)
        finally:
            await asyncio.gather(*(worker.close() for worker in workers))


@lru_cache(maxsize=1)
def _study_in(folder: Path) -> Study[Any]:
    with (folder / _STUDY_FILE).open("rb") as file:
        sys.path[:] = pickle.load(file)
        study: Study[Any] = pickle.load(file)
    return study


def _run_cell(context: Context, index: int) -> Cell:
    return _study_in(context.folder).run_cell(index, context.heartbeat)
