"""Drive a training run: slices on a worker, and views of any of its epochs."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import orjson

from descentlab.experiments.assessment import assess
from descentlab.experiments.kinds import Export
from descentlab.experiments.reports import Status
from descentlab.experiments.run import Run
from descentlab.experiments.views.frames import frame
from descentlab.exports.files import exported_run
from descentlab.jobs.driver import Driver
from descentlab.jobs.job import NOT_STARTED, Caller, Job
from descentlab.jobs.journal import Journal
from descentlab.jobs.plans import Edit, Proposal
from descentlab.jobs.scheduler import MOST_DEATHS, RunWorker, call_with_retries, too_many_deaths
from descentlab.jobs.services import Services
from descentlab.jobs.store import jobs
from descentlab.jobs.worker.runs import FrameFormat, Place, SliceReport, SliceRequest, train, view
from descentlab.spec.model import WeightEdit
from descentlab.spec.refusal import Conflict, NotFound, Refusal, WorkerLost
from descentlab.wire import Json, as_sent, to_json

T = TypeVar("T")

MOST_PACED_FRAMES = 250  # a second; a faster pace skips epochs between frames
_MOST_CATCH_UP_SECONDS = 0.1
_FRAME_SECONDS = 1 / 90
_LEAST_CHECKPOINT_SECONDS = 0.008  # of training: what scrubbing may have to replay
_CHECKPOINT_BYTES_A_SECOND = 4e6  # of training: keeps saving to a few per cent of the work
_SECONDS_TO_END_A_SLICE = 0.3
_SECONDS_TO_AWAIT_A_STEP = 10
_PACED_BACKLOG = 8


@dataclass
class Pacing:
    """When a run's next slice, frame and checkpoint are due, from a start to the next pause."""

    pace: float | None
    _began: float = field(default_factory=time.monotonic)
    _epochs: int = 0
    _next_epoch_at: float = 0.0
    _next_frame_at: float = 0.0
    _epoch_seconds: float = math.inf
    _unmeasured_seconds: float = 0.0
    _seconds_to_checkpoint: float = 0.0

    def wait(self) -> float:
        """Seconds until the pace allows the next slice."""
        return self._next_epoch_at - time.monotonic()

    def stride(self, seconds: float) -> int:
        """Whole epochs to aim for, because only a slice that ends on one gives a checkpoint."""
        fitting = max(1, int(seconds / self._epoch_seconds))
        return min(fitting, math.ceil(self.pace / MOST_PACED_FRAMES)) if self.pace else fitting

    @property
    def frame_due(self) -> bool:
        return bool(self.pace) or time.monotonic() >= self._next_frame_at

    @property
    def checkpoint_due(self) -> bool:
        return self._seconds_to_checkpoint <= 0

    def seconds_for(self, epochs: int) -> float | None:
        elapsed = time.monotonic() - self._began
        return epochs * elapsed / self._epochs if self._epochs > 1 else None

    def record(self, report: SliceReport) -> None:
        now, epochs = time.monotonic(), len(report.history)
        self._epochs += epochs
        self._unmeasured_seconds += report.training_seconds
        self._seconds_to_checkpoint -= report.training_seconds
        if epochs:
            self._epoch_seconds, self._unmeasured_seconds = self._unmeasured_seconds / epochs, 0.0
        if self.pace:
            start = max(self._next_epoch_at or now, now - _MOST_CATCH_UP_SECONDS)
            self._next_epoch_at = start + epochs / self.pace
        if report.frames:
            # Slow frames come less often, so that they never take most of the time.
            self._next_frame_at = now + max(_FRAME_SECONDS, 2 * report.frame_seconds)
        for blob in report.checkpoints.values():
            spacing = len(blob) / _CHECKPOINT_BYTES_A_SECOND
            self._seconds_to_checkpoint = max(_LEAST_CHECKPOINT_SECONDS, spacing)


@dataclass(eq=False)
class FrameQueue:
    """The frames that one watcher has yet to be sent."""

    view: FrameFormat
    frames: deque[tuple[Place, bytes]] = field(default_factory=lambda: deque(maxlen=_PACED_BACKLOG))


class RunDriver(Driver):
    def __init__(self, job: Job, services: Services) -> None:
        super().__init__(job, services)
        self.journal = Journal(job, services)
        self.frame_queues: set[FrameQueue] = set()
        self._pool = services.workers.large if job.large else services.workers.live
        self._host: RunWorker | None = None
        self._pacing = Pacing(job.pace)
        self._step_to = 0
        self._deaths = 0
        self._slicing = asyncio.Lock()
        self._assessing = asyncio.Lock()

    @property
    def is_needed(self) -> bool:
        return super().is_needed or not self.journal.is_saved

    @property
    def place(self) -> Place:
        return Place(self.job.id, self.job.revision, self.job.position)

    async def halt(self) -> None:
        """Let a short slice end, so that its work is kept. A long one is dropped."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_END_A_SLICE), self._slicing:
                if self._task:
                    self._task.cancel()
        await super().halt()

    async def close(self) -> None:
        await super().halt()
        await self._save_if_possible()

    async def pause(self) -> None:
        self._step_to = 0
        await super().pause()
        await self._save_if_possible()

    async def step(self, epochs: int) -> None:
        async with self.command(interrupt=True):
            self.require_incomplete()
            if self.job.status is not Status.PAUSED:
                self._step_to = 0
                await self.update(status=Status.PAUSED, error=None)
            self._step_to = max(self._step_to, self.job.epoch) + epochs
        if self._task:
            await asyncio.wait([self._task], timeout=_SECONDS_TO_AWAIT_A_STEP)

    async def amend(
        self, caller: Caller, settings: Mapping[str, Any], weights: Sequence[WeightEdit]
    ) -> None:
        """Change live settings or weights from the present epoch on."""
        job = self.job
        async with self.command(interrupt=True):
            edit = Edit(job.epoch, settings, weights)
            plan, _ = await self.services.check(caller, Proposal(job.spec_json, edit))
            values = vars(plan) | {"revision": job.revision + 1, "large": job.large}
            if job.status is Status.DONE and plan.length > job.length:
                values["status"] = Status.PAUSED
            else:
                self.require_incomplete()
            # A stored change must never lie beyond the stored epochs.
            await self.journal.save()
            await self.update(**values)

    async def view(
        self, caller: Caller, epoch: int | None, function: Callable[[Run], T], heavy: bool = False
    ) -> T:
        """`function(run)` in a worker, on the run as it was at `epoch`, or as it is now.

        It must leave the run as it is. One that can take over 20 ms is `heavy`. A dict that
        rests on a replay by another engine or processor gains `recomputed`.
        """
        place = self._place_at(epoch)
        await self.services.workers.compiled.wait()
        if self.journal.has_unsaved_checkpoint(place.epoch):
            await self._save_if_possible()
        viewed: tuple[T, str | None] | None = None
        ended = self.job.status is Status.DONE and place.epoch == self.job.epoch
        arguments = (place, 3 * self._pool.round_seconds, function, ended)
        if heavy:
            async with self.services.workers.tasks.lease(caller.id) as worker:
                while viewed is None:
                    viewed = await call_with_retries(worker, view, *arguments)
        else:
            host = self._host = self._host or self._pool.host_for(None)
            while viewed is None:
                async with host.semaphore.take(caller.id):
                    viewed = await call_with_retries(host.worker, view, *arguments)
        value, notice = viewed
        self._note(notice)
        return value

    async def frame(self, caller: Caller, epoch: int | None, form: FrameFormat) -> bytes:
        """Without an `epoch`, the kept model's."""
        drawn = partial(frame, units=form.units, kept=epoch is None)
        return form.encode(await self.view(caller, epoch, drawn, heavy=epoch is None))

    async def _findings(self, caller: Caller) -> Json:
        summary = {"metrics": {}, **orjson.loads(await self.journal.document("summary") or b"{}")}
        columns = (await self.journal.history()).columns
        # Training may have moved on between the two reads. The store keeps columns in no order.
        stop = summary.get("epoch", self.job.epoch) + 1
        names = [name for name in (*summary["metrics"], *columns) if name in columns]
        if "epoch" in summary and not self.job.status.is_active:
            # Without its rows or a worker, a run still has its own scores.
            with suppress(Refusal):
                assessed = await self._assessment(caller, summary["epoch"])
                summary |= assessed | {"metrics": assessed["metrics"] | summary["metrics"]}
        return {**summary, "history": {name: columns[name][:stop] for name in names}}

    async def _assessment(self, caller: Caller, epoch: int) -> Json:
        """Worked out when it is first asked for, since most runs of a playground never are."""
        db, place = self.services.db, [self.job.revision, epoch]
        async with self._assessing:
            stored = orjson.loads(await self.journal.document("assessment") or b"{}")
            if stored.pop("place", None) != place:
                stored = as_sent(dict(await self.view(caller, epoch, assess, heavy=True)))
                stored.pop("recomputed", None)
                document = to_json(stored | {"place": place})
                with suppress(Refusal):  # a full disk must not hide the answer
                    await db.write(jobs.put_document, self.job.id, "assessment", document)
        return dict(stored)

    async def _export(self, caller: Caller, result: Json, file: Export) -> bytes:
        if result and "epoch" not in result:
            raise Conflict("The run has not started, so it has only its spec to export.")
        if file in ("spec.json", "history.csv"):
            return await super()._export(caller, result, file)
        # At the result's own epoch, since training may have moved on.
        with_model = partial(exported_run, result=result, export=file)
        return await self.view(caller, result["epoch"], with_model, heavy=True)

    def require_epoch(self, epoch: int) -> None:
        if epoch > self.job.epoch:
            refusal = Conflict if epoch <= self.job.length else NotFound
            raise refusal(
                f"The run has only reached epoch {self.job.epoch}. Ask for that or an earlier one.",
                "epoch",
            )

    def _place_at(self, epoch: int | None) -> Place:
        epoch = self.job.epoch if epoch is None else epoch
        self.require_epoch(epoch)
        # A diverged run's final checkpoint is stored one past its last sound epoch.
        past_end = self.job.status is Status.DIVERGED and epoch == self.job.epoch
        return self.place._replace(epoch=epoch + past_end)

    async def _save_if_possible(self) -> None:
        """On a full disk the run's own loop reports the fault, and replay covers the gap."""
        with suppress(Refusal):
            await self.journal.save()

    def _note(self, notice: str | None) -> None:
        if notice and notice != self.job.notice:
            self.show(notice=notice)

    async def _work(self) -> None:
        job = self.job
        if job.status.is_active:
            await self.services.workers.compiled.wait()
            async with self.services.run_slot(job.person, job.large):
                self._step_to = 0
                # A live change restarts the work, but must not hurry a paced run.
                if job.status is Status.QUEUED or self._pacing.pace != job.pace:
                    self._pacing = Pacing(job.pace)
                self.show(status=Status.RUNNING)
                await self._train(job.length + 1)  # a refit lies past the last epoch
            return
        self._pacing = Pacing(None)
        if job.status is Status.PAUSED:
            await self.services.workers.compiled.wait()
            await self._train(min(max(self._step_to, job.epoch), job.length))
        elif job.status is Status.CANCELLED and job.position != NOT_STARTED:
            await self._train(job.epoch)

    async def _train(self, goal: int) -> None:
        """Train up to `goal`, and leave a checkpoint there, even if the run is there already."""
        pacing, status = self._pacing, None
        while status is None:
            with self._pool.assign(self._host) as host:
                self._host = host
                while status is None and not self._pool.is_crowded(host):
                    if (wait := pacing.wait()) > 0:
                        await asyncio.sleep(wait)
                    report = await self._slice(host, pacing, goal)
                    if report and (report.status != "running" or self.job.position >= goal):
                        status = Status(report.status)
                    else:
                        await self.journal.keep_up()
                if status is None:
                    await self._save_if_possible()  # the next worker starts from the store
        await self.journal.save()
        if status.is_complete and self.job.status is not Status.CANCELLED:
            await self.update(status=status, notice=self.job.notice)

    async def _slice(self, host: RunWorker, pacing: Pacing, goal: int) -> SliceReport | None:
        job = self.job
        async with host.semaphore.take(job.person), self._slicing:
            views = tuple({queue.view for queue in self.frame_queues})
            seconds = self._pool.slice_seconds(host, watched=bool(views))
            until = min(goal, job.position + pacing.stride(seconds))
            due = pacing.frame_due, pacing.checkpoint_due
            request = SliceRequest(self.place, until, 2 * seconds, views, *due, halts=until == goal)
            try:
                report = await host.worker.call(train, request)
            except WorkerLost:
                self._deaths += 1
                if self._deaths % MOST_DEATHS == 0:
                    raise too_many_deaths() from None
                await self._save_if_possible()
                return None
            if report:
                pacing.record(report)
                self._absorb(report)
                job.seconds_left = pacing.seconds_for(job.length - job.epoch)
            return report

    def _absorb(self, report: SliceReport) -> None:
        self.journal.add(report)
        self.job.position += len(report.history)
        self._note(report.notice)
        for queue in self.frame_queues:
            if frame := report.frames.get(queue.view):
                if not self.job.pace:
                    queue.frames.clear()
                queue.frames.append((self.place, frame))
        self.wake_watchers()


def as_run(driver: Driver) -> RunDriver:
    if not isinstance(driver, RunDriver):
        raise Conflict(f"This is for training runs, and the job's kind is {driver.job.kind}.")
    return driver
