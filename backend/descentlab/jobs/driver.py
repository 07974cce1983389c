"""A job's lifecycle. A subclass supplies the work; commands stop it, act, and start it again."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import orjson

from descentlab.experiments.kinds import Export, check_offered
from descentlab.experiments.reports import Status, stamp
from descentlab.jobs.job import Caller, Job
from descentlab.jobs.services import Services
from descentlab.jobs.store import jobs
from descentlab.jobs.worker.tasks import export
from descentlab.spec.refusal import Conflict, Refusal, StorageError
from descentlab.wire import Json

log = logging.getLogger(__name__)

_VISIT_SECONDS = 0.5


class Driver(ABC):
    """There is at most one for a job, and its `job` is the truth while it exists."""

    def __init__(self, job: Job, services: Services) -> None:
        self.job = job
        self.services = services
        self.watchers: set[asyncio.Event] = set()
        self.edition = 0  # rises whenever watchers should be sent the job again
        self.deleted = False
        self._status_unsaved = False
        self._task: asyncio.Task[None] | None = None
        self._commands = asyncio.Lock()

    @abstractmethod
    async def _work(self) -> None:
        """Do whatever the job's status calls for, which may be nothing."""

    @abstractmethod
    async def _findings(self, caller: Caller) -> Json:
        """The result, less its stamp."""

    async def result(self, caller: Caller) -> Json:
        """Partial until the job is complete."""
        job = self.job
        # The status is read first, so that a result that says `done` is whole.
        head = stamp(job.kind, orjson.loads(job.outline_json)["seed"], job.status, job.version)
        return {**head, **await self._findings(caller)}

    async def export(self, caller: Caller, file: Export) -> bytes:
        check_offered(self.job.kind, file)
        result = {} if file == "spec.json" else await self.result(caller)
        return await self._export(caller, result, file)

    async def _export(self, caller: Caller, result: Json, file: Export) -> bytes:
        return await self.services.workers.tasks.call(caller.id, export, self.job.id, result, file)

    @property
    def is_needed(self) -> bool:
        """Whether forgetting this driver would lose anything."""
        return bool(self._task or self.watchers or self._status_unsaved)

    def start(self) -> None:
        if self._task is None and not self.deleted:
            self._task = asyncio.create_task(self._work_or_fail())

    async def halt(self) -> None:
        if task := self._task:
            task.cancel()
            await asyncio.wait([task])
            self._task = None

    @asynccontextmanager
    async def command(self, *, interrupt: bool) -> AsyncIterator[None]:
        """One command at a time. With `interrupt`, the job stands still for its length."""
        async with self._commands:
            if self.deleted:
                raise jobs.missing()
            try:
                if interrupt:
                    await self.halt()
                yield
            finally:
                if interrupt:
                    self.start()

    async def update(self, **values: Any) -> None:
        """Store new values of the job's fields, and only then show them."""
        await self.services.db.write(jobs.update, self.job.id, values)
        self._status_unsaved &= "status" not in values
        self.show(**values)

    def show(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self.job, name, value)
        self.edition += 1
        self.wake_watchers()

    def wake_watchers(self) -> None:
        for watcher in self.watchers:
            watcher.set()

    async def settled(self, seconds: float) -> None:
        """Wait until the job is neither queued nor running, or for this long at most."""
        deadline = time.monotonic() + seconds
        while self.job.status.is_active and not self.deleted:
            if (left := deadline - time.monotonic()) <= 0:
                return
            self.visit()
            # A command replaces the task, and a scratch job must be visited to train on.
            async with self._commands:
                task = self._task
            if task is None:
                return
            await asyncio.wait([task], timeout=min(left, _VISIT_SECONDS))

    def visit(self) -> None:
        self.job.visited = time.time()

    async def pause(self) -> None:
        async with self.command(interrupt=True):
            if self.job.status.is_active:
                await self.update(status=Status.PAUSED)

    async def resume(self) -> None:
        async with self.command(interrupt=True):
            self.require_incomplete()
            await self.update(status=Status.QUEUED, error=None)

    async def cancel(self) -> None:
        async with self.command(interrupt=True):
            if self.job.status.is_active or self.job.status is Status.PAUSED:
                await self.update(status=Status.CANCELLED)

    async def delete(self) -> None:
        async with self.command(interrupt=True):
            await self.services.db.write(jobs.delete, self.job.id)
            self.deleted = True
            self.wake_watchers()

    async def close(self) -> None:
        """Stop as the server stops: the stored status makes the next server go on."""
        await self.halt()

    def require_incomplete(self) -> None:
        if self.job.status.is_complete:
            way_out = "" if self.job.is_study else "Raise training.epochs, or fork it."
            raise Conflict(f"The job has ended as {self.job.status}. {way_out}".strip())

    async def _work_or_fail(self) -> None:
        try:
            await self._work()
        except Refusal as refusal:
            await self._fail(str(refusal))
        except Exception as error:
            log.exception("Job %s failed.", self.job.id)
            await self._fail(f"An unexpected error stopped it: {error}")
        finally:
            self._task = None

    async def _fail(self, error: str) -> None:
        if self.job.status is Status.CANCELLED:
            return
        self._status_unsaved = True
        with suppress(StorageError):
            await self.update(status=Status.FAILED, error=error)
        self.show(status=Status.FAILED, error=error)
