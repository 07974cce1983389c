"""Carry out a job in this process, from its spec to all that is kept of it."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

import orjson

from descentlab.api.crews import cores_a_job
from descentlab.api.local_job import LocalJob
from descentlab.api.progress import Bar, score_note
from descentlab.api.supervision import Control, supervised
from descentlab.data.folder import FolderLibrary
from descentlab.data.mnist import install
from descentlab.data.prepare import load
from descentlab.engine import warmup
from descentlab.experiments.history import History
from descentlab.experiments.resolve import Setup, resolve
from descentlab.experiments.results import stamped, study_summary
from descentlab.experiments.study import Cell, Json
from descentlab.exports.files import cells_with_curves
from descentlab.exports.saved import Saved
from descentlab.jobs.wire import to_json
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.version import VERSION

_SLICE_SECONDS = 0.05
_STOP_SECONDS = 0.05  # between looks at whether to stop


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
        install.download(
            job.library.mnist_folder, lambda share: bar.show(share, "downloading MNIST")
        )


def _train(job: LocalJob, setup: Setup, cores: Cores, control: Control) -> Saved:
    from descentlab.experiments.run import Run
    from descentlab.experiments.trainer import engine_trainer
    from descentlab.exports.models import saved_run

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

    from descentlab.api.cells import cluster_runner, local_runner
    from descentlab.jobs.cells import CellWork, longest_first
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
