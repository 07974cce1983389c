"""One watcher's stream. It keeps only its place, so a slow reader costs no memory."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress

import orjson

from descentlab.jobs.driver import Driver
from descentlab.jobs.job import NOT_STARTED, Caller
from descentlab.jobs.run_driver import FrameQueue, RunDriver
from descentlab.jobs.store import cells, jobs
from descentlab.jobs.worker.runs import FrameFormat, Place
from descentlab.spec.refusal import Refusal
from descentlab.wire import to_json

Send = Callable[[str | bytes], Awaitable[None]]
_CELLS_AT_ONCE = 100


class Watch(ABC):
    def __init__(self, driver: Driver, caller: Caller, send: Send, since: int) -> None:
        self.driver = driver
        self.caller = caller
        self._send = send
        self._next = since  # the first epoch or cell that has not been sent
        self._changed = asyncio.Event()

    def show_units(self, units: bool) -> None:  # noqa: B027 (only runs have frames)
        """Add or drop the units' heatmaps in frames."""

    async def run(self) -> None:
        """Send messages until cancelled. Raises a `Refusal` once the job is out of reach."""
        driver, job, edition = self.driver, self.driver.job, None
        driver.watchers.add(self._changed)
        try:
            while not driver.deleted and job.is_visible_to(self.caller):
                self._changed.clear()
                status = None
                if edition != driver.edition:
                    edition, view = driver.edition, job.view(self.caller)
                    status = {"type": "status", "status": job.status, "job": view}
                # A reader may leave at a final status, so that one follows all of the data.
                if status and not job.status.is_final:
                    await self._send_json(status)
                    status = None
                await self._catch_up()
                if status:
                    await self._send_json(status)
                await self._changed.wait()
            raise jobs.missing()
        finally:
            driver.watchers.discard(self._changed)
            driver.visit()

    @abstractmethod
    async def _catch_up(self) -> None:
        """Send all that the job had when this was called."""

    async def _send_json(self, message: object) -> None:
        await self._send(to_json(message).decode())


class RunWatch(Watch):
    driver: RunDriver

    def __init__(
        self, driver: RunDriver, caller: Caller, send: Send, since: int, view: FrameFormat
    ) -> None:
        super().__init__(driver, caller, send, since)
        self._queue = FrameQueue(view)
        self._shown: Place | None = None

    def show_units(self, units: bool) -> None:
        if units != self._queue.view.units:
            self._queue.view = self._queue.view._replace(units=units)
            self._queue.frames.clear()
            self._shown = None
            self._changed.set()

    async def run(self) -> None:
        self.driver.frame_queues.add(self._queue)
        try:
            await super().run()
        finally:
            self.driver.frame_queues.discard(self._queue)

    async def _catch_up(self) -> None:
        driver, place, frames = self.driver, self.driver.place, self._queue.frames
        while self._next <= place.epoch:
            history = await driver.journal.history(self._next, chunks=1)
            if not len(history):
                raise jobs.missing()
            self._next = int(history.epochs[-1]) + 1
            message = {"type": "metrics", "epochs": history.epochs, "history": history.columns}
            await self._send_json(message)
        while frames and frames[0][0].epoch < self._next:
            await self._send_frame(*frames.popleft())
        shown = self._shown
        can_wait = shown and shown.revision == place.revision and driver.job.status.is_active
        if not (can_wait or frames or place.epoch == NOT_STARTED or (shown and shown >= place)):
            view = self._queue.view
            # A job that cannot be rebuilt has no frame, but its status must still arrive.
            with suppress(Refusal, RuntimeError):
                frame = await driver.frame(self.caller, place.epoch, view)
                if view == self._queue.view:
                    await self._send_frame(place, frame)

    async def _send_frame(self, place: Place, frame: bytes) -> None:
        if self._shown is None or place > self._shown:
            self._shown = place
            await self._send(frame if self._queue.view.binary else frame.decode())


class StudyWatch(Watch):
    async def _catch_up(self) -> None:
        job, db = self.driver.job, self.driver.services.db
        while self._next < job.position:
            records = await db.read(cells.arrivals, job.id, self._next, _CELLS_AT_ONCE)
            if not records:
                raise jobs.missing()
            for record in records:
                self._next += 1
                cell = orjson.Fragment(record)
                timing = {"progress": self._next / job.length, "seconds_left": job.seconds_left}
                await self._send_json({"type": "cell", "cell": cell, **timing})
