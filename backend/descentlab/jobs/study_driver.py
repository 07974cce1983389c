"""Drive a sweep or a kernel comparison: run the cells that the store does not have yet."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import orjson

from descentlab.experiments.reports import Status
from descentlab.experiments.study import Cell, Study, run_cells
from descentlab.jobs.driver import Driver
from descentlab.jobs.job import Caller
from descentlab.jobs.store import cells, jobs
from descentlab.jobs.worker import tasks
from descentlab.spec.job import Kind
from descentlab.spec.refusal import Conflict
from descentlab.wire import Json

T = TypeVar("T")


class StudyDriver(Driver):
    _summary: tuple[int, bytes] | None = None  # of how many cells, and its JSON

    async def halt(self) -> None:
        await super().halt()
        # A cell whose write was under way is stored all the same, so count it.
        self.job.position = await self.services.db.write(cells.count, self.job.id)

    async def _findings(self, caller: Caller) -> Json:
        db, job = self.services.db, self.job
        is_done = job.status is Status.DONE
        stored = await db.read(jobs.document, job.id, "summary") if is_done else None
        count, summary = (job.position, stored) if stored else await self._summarise(caller.id)
        records = await db.read(cells.records, job.id, count)
        return {"cells": [orjson.loads(record) for record in records], **orjson.loads(summary)}

    async def view(self, caller: Caller, function: Callable[[Any], T]) -> T:
        """`function(study)` in a worker."""
        return await self.services.workers.tasks.call(caller.id, tasks.view, self.job.id, function)

    async def cells(self, indices: Sequence[int]) -> list[Cell]:
        """Those that have finished, with their arrays."""
        return await self.services.db.read(cells.load, self.job.id, indices)

    async def _summarise(self, person: str) -> tuple[int, bytes]:
        summary = self._summary
        if summary is None or summary[0] < self.job.position:
            summary = await self.services.workers.tasks.call(person, tasks.summarise, self.job.id)
            self._summary = summary
        return summary

    async def _work(self) -> None:
        job, services, owner = self.job, self.services, Caller(self.job.person)
        if not job.status.is_active:
            return
        await services.workers.compiled.wait()
        finished = await services.db.read(cells.finished, job.id)
        schedule = await self.view(owner, partial(Study.schedule, finished=finished))
        began = time.monotonic()

        async def store(cell: Cell, share: float) -> None:
            await services.check_room(owner, sum(array.nbytes for array in cell.arrays.values()))
            job.position = max(job.position, await services.db.write(cells.add, job.id, cell))
            # The estimates give the shares; the clock gives the speed, whatever else runs.
            job.seconds_left = (time.monotonic() - began) * (1 / share - 1)
            self.wake_watchers()

        seconds = sum(schedule.values()) / await services.count_cores()
        self.show(status=Status.RUNNING, seconds_left=seconds)
        async with services.executor(job) as executor:
            await run_cells(schedule, executor, store)
        _, summary = await self._summarise(job.person)
        await services.db.write(jobs.put_document, job.id, "summary", summary)
        await self.update(status=Status.DONE)


def as_study(driver: Driver, kind: Kind) -> StudyDriver:
    if driver.job.kind != kind or not isinstance(driver, StudyDriver):
        raise Conflict(f"This is for {kind} jobs, and the job's kind is {driver.job.kind}.")
    return driver
