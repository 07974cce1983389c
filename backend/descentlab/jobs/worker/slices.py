"""Train a run for a moment, or look at it at some epoch.

Both calls give None while they are still replaying, and are then simply made again.
"""

import time
from collections.abc import Callable
from typing import Any

from descentlab.engine import warmup
from descentlab.experiments.run import Run
from descentlab.jobs.job import NOT_STARTED
from descentlab.jobs.orders import Answer, Order, Place, Report
from descentlab.jobs.origin import Origin
from descentlab.jobs.store.arrays import pack
from descentlab.jobs.wire import to_json
from descentlab.jobs.worker.context import Context
from descentlab.jobs.worker.held import Cursor, HeldJob, hold, release
from descentlab.jobs.worker.looks import encoded_frame


def warm_up(_: Context, dtype: str = "float32") -> None:
    warmup.warm_up(dtype)
    warmup.fingerprint()


def train(context: Context, order: Order) -> Report | None:
    job_id, revision, start = order.start
    held = hold(context, job_id, revision)
    cursor: Cursor | None
    if start == NOT_STARTED:
        held.keep(cursor := Cursor(Run(held.setup)))
    elif not (
        cursor := held.reach(context, start, order.seconds, between_epochs=start == order.until)
    ):
        return None
    run = cursor.run
    began = time.perf_counter()
    try:
        history = run.advance(order.until, order.seconds)
    except BaseException:
        release(job_id)  # its state is in doubt
        raise
    report = Report(history, run.status, time.perf_counter() - began, notice=_damage_notice(held))
    if held.foreign and len(history):
        report.notice = "This run was continued by another version or on another processor."
    if start == NOT_STARTED:
        report.documents["origin"] = Origin.of(run.setup.data).pack()
    rests = run.status != "running" or (order.halts and run.epoch == order.until)
    if rests or len(history):
        report.documents["summary"] = to_json(run.summary())
        if rests or order.frame_due:
            began = time.perf_counter()
            report.frames = {view: encoded_frame(run, view) for view in order.views}
            report.frame_seconds = time.perf_counter() - began
        if (rests or order.checkpoint_due) and run.between_epochs:
            # A diverged state goes one past the last sound epoch, from where a fork can go on.
            epoch = run.epoch + (run.status == "diverged")
            report.checkpoints[epoch] = pack(run.checkpoint())
    return report


def look(
    context: Context, place: Place, seconds: float, function: Callable[..., Any], *args: Any
) -> Answer | None:
    held = hold(context, place.job_id, place.revision)
    cursor = held.reach(context, place.epoch, seconds)
    if cursor is None:
        return None
    recomputed = held.foreign and cursor.replayed
    return Answer(function(cursor.run, *args), recomputed, _damage_notice(held))


def _damage_notice(held: HeldJob) -> str | None:
    if not held.damaged:
        return None
    return (
        f"The checkpoint of epoch {min(held.damaged)} is damaged on disk, "
        "so that part of the run is recomputed from an earlier one."
    )
