"""Drive a sweep or a kernel comparison: run the cells that the store does not have yet."""

import time
from typing import Any

import orjson

from descentlab.experiments.study import Cell
from descentlab.jobs.driver import Driver
from descentlab.jobs.executors import CellWork, longest_first
from descentlab.jobs.job import Caller, Job, Status
from descentlab.jobs.services import Services
from descentlab.jobs.store import cells, jobs
from descentlab.jobs.worker.studies import estimate, summarise
from descentlab.spec.ntk import NtkSpec


class StudyDriver(Driver):
    def __init__(self, job: Job, services: Services) -> None:
        super().__init__(job, services)
        self._summary: tuple[int, bytes] | None = None  # of how many cells, and its JSON

    async def halt(self) -> None:
        await super().halt()
        # A cell whose write was under way is stored all the same, so count it.
        self.job.position = await self.services.db.write(cells.count, self.job.id)

    async def result(self, caller: Caller) -> dict[str, Any]:
        db, job = self.services.db, self.job
        if job.status is Status.DONE and (
            stored := await db.read(jobs.document, job.id, "summary")
        ):
            count, summary = job.position, stored
        else:
            count, summary = await self._summarise(caller.id)
        records = await db.read(cells.records, job.id, count)
        return {"cells": [orjson.loads(record) for record in records], **orjson.loads(summary)}

    async def _summarise(self, person: str) -> tuple[int, bytes]:
        summary = self._summary
        if summary is None or summary[0] < self.job.position:
            summary = await self.services.workers.errand(person, summarise, self.job.id)
            self._summary = summary
        return summary

    def _order(self, estimates: list[float]) -> list[int]:
        """The cells that a page draws, then the longest first."""
        spec = self.job.spec if self.job.kind == "ntk" else None
        pictured = spec.pictured_cells if isinstance(spec, NtkSpec) else []
        return list(dict.fromkeys([*pictured, *longest_first(estimates)]))

    async def _work(self) -> None:
        job, services = self.job, self.services
        if not job.status.is_active:
            return
        await services.workers.compiled.wait()
        estimates: list[float] = await services.workers.errand(job.person, estimate, job.id)
        finished = await services.db.read(cells.finished, job.id)
        remaining = [index for index in self._order(estimates) if index not in finished]
        expected = sum(estimates[index] for index in remaining)
        began, achieved = time.monotonic(), 0.0

        async def store(cell: Cell) -> None:
            nonlocal achieved
            size = sum(array.nbytes for array in cell.arrays.values())
            await services.check_room(Caller(job.person), size)
            job.position = max(job.position, await services.db.write(cells.add, job.id, cell))
            achieved += estimates[cell.index]
            if achieved:
                # The estimates give the shares; the clock gives the speed, whatever else runs.
                job.seconds_left = (time.monotonic() - began) * max(expected / achieved - 1, 0)
            self.wake_watchers()

        cores = await services.cells.count_cores()
        self.show(status=Status.RUNNING, seconds_left=expected / cores)
        await services.cells.run(CellWork(job.id, job.person, job.spec_json, remaining), store)
        _, summary = await self._summarise(job.person)
        await services.db.write(jobs.put_document, job.id, "summary", summary)
        await self.update(status=Status.DONE)
