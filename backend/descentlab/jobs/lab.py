"""All of a server's jobs, and who may do what with them."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count, groupby
from sqlite3 import Connection
from typing import Any
from weakref import WeakValueDictionary

from descentlab.data.library import FolderLibrary
from descentlab.experiments.reports import Status
from descentlab.jobs.driver import Driver
from descentlab.jobs.job import NOT_STARTED, Caller, Job
from descentlab.jobs.plans import Edit, Proposal, relabelled
from descentlab.jobs.run_driver import RunDriver
from descentlab.jobs.scheduler import Workers
from descentlab.jobs.services import Services, Uploads
from descentlab.jobs.store import jobs, runs
from descentlab.jobs.store.database import Database
from descentlab.jobs.study_driver import StudyDriver
from descentlab.spec.refusal import Forbidden, OverLimit, Refusal

log = logging.getLogger(__name__)

SCRATCH_SECONDS = 24 * 3600
SCRATCH_JOBS = 50  # a person
_IDLE_DRIVER_SECONDS = 30
_TICK_SECONDS = 0.25
_TICKS_AN_EXPIRY = 240


class Lab:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.library = services.library
        self.uploads = Uploads(services.db, services.library.tables)
        # Housekeeping empties `recent`; a request that still holds a driver keeps it the only one.
        self.recent: dict[str, Driver] = {}
        self._drivers: WeakValueDictionary[str, Driver] = WeakValueDictionary()
        # One at a time for each person, so that simultaneous requests cannot pass a limit.
        self._admissions: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def driver(self, job_id: str) -> Driver:
        driver = self._drivers.get(job_id)
        if driver is None:
            job = await self.services.db.read(jobs.get, job_id)
            driver = self._drivers.get(job_id) or self._adopt(job)
        if driver.deleted:
            raise jobs.missing()
        self.recent[job_id] = driver
        return driver

    async def open(self, caller: Caller, job_id: str, *, change: bool = False) -> Driver:
        """A job that the caller may see, or with `change`, control."""
        driver = await self.driver(job_id)
        if not driver.job.is_visible_to(caller):
            raise jobs.missing()
        if change and not caller.controls(driver.job.person):
            raise Forbidden("This job is shared for watching only. Fork it to make your own.")
        driver.visit()
        return driver

    async def page(
        self, person: str | None, filters: Mapping[str, Any], limit: int, offset: int
    ) -> tuple[list[Job], int]:
        stored, total = await self.services.db.read(jobs.page, person, filters, limit, offset)
        return [d.job if (d := self._drivers.get(job.id)) else job for job in stored], total

    async def submit(self, caller: Caller, spec_json: bytes) -> Job:
        return await self._admit(await self._new_job(caller, Proposal(spec_json)), jobs.insert)

    async def fork(self, caller: Caller, driver: RunDriver, edit: Edit) -> Job:
        driver.require_epoch(edit.epoch)
        parent, revision = driver.job, driver.job.revision
        job = await self._new_job(caller, Proposal(parent.spec_json, edit))
        if edit.epoch == 0:
            return await self._admit(job, jobs.insert)

        def insert_with_past(db: Connection, job: Job) -> None:
            jobs.insert(db, job)
            runs.copy_past(db, parent.id, revision, job.id, edit.epoch)

        await driver.journal.save()
        return await self._admit(replace(job, position=edit.epoch), insert_with_past)

    async def resume(self, driver: Driver) -> None:
        job = driver.job
        async with self._admissions[job.person]:
            if not job.status.is_active:
                self._check_share(job)
                await driver.resume()

    async def relabel(self, driver: Driver, labels: Mapping[str, Any]) -> None:
        """Change a job's name, pace or scratch flag."""
        async with driver.command(interrupt="pace" in labels and isinstance(driver, RunDriver)):
            await driver.update(**relabelled(driver.job, labels))

    def _adopt(self, job: Job) -> Driver:
        driver = (StudyDriver if job.is_study else RunDriver)(job, self.services)
        self._drivers[job.id] = self.recent[job.id] = driver
        return driver

    async def _new_job(self, caller: Caller, proposal: Proposal) -> Job:
        plan, paused = await self.services.check(caller, proposal)
        return Job(
            **vars(plan),
            id=secrets.token_hex(6),
            person=caller.id,
            created=time.time(),
            visited=time.time(),
            status=Status.PAUSED if paused else Status.QUEUED,
            position=0 if plan.is_study else NOT_STARTED,
        )

    async def _admit(self, job: Job, insert: Callable[[Connection, Job], None]) -> Job:
        async with self._admissions[job.person], self.uploads.kept(job.dataset):
            if job.status.is_active:
                self._check_share(job)
            await self.services.check_room(Caller(job.person), len(job.spec_json), new_jobs=1)
            await self.services.db.write(insert, job)
            self._adopt(job).start()
        return job

    def _check_share(self, new: Job) -> None:
        limits = Caller(new.person).limits
        recent = (driver.job for driver in self.recent.values() if not driver.deleted)
        active = [job for job in recent if job.person == new.person and job.status.is_active]
        if len(active) >= limits.active_jobs:
            raise OverLimit(
                f"You have {len(active):,} jobs queued or running, which is the limit. "
                "Wait for one, or cancel one."
            )
        waiting = sum(job.length - job.position for job in (*active, new) if job.is_study)
        if new.is_study and waiting > limits.active_cells:
            raise OverLimit(
                f"You can have {limits.active_cells:,} cells waiting, and this would make "
                f"{waiting:,}. Use fewer values or trials, or cancel a job."
            )


@asynccontextmanager
async def open_lab(
    db: Database, workers: Workers, scheduler: str | None, unwatched_seconds: float
) -> AsyncIterator[Lab]:
    """Open a lab on a store, and carry on with its unfinished jobs."""
    if scheduler:
        from descentlab.jobs import cluster  # noqa: F401 (it refuses now if Dask is missing)
    lab = Lab(Services(db, FolderLibrary(db.folder), workers, scheduler))
    chores = [asyncio.create_task(workers.warm_up())]
    try:
        for job_id in await db.read(jobs.active):
            driver = await lab.driver(job_id)
            driver.visit()
            driver.start()
        chores.append(asyncio.create_task(_keep_house(lab, unwatched_seconds)))
        yield lab
    finally:
        for chore in chores:
            chore.cancel()
        closing = [driver.close() for driver in lab.recent.values()]
        await asyncio.gather(*chores, *closing, return_exceptions=True)
        await workers.close()


async def _keep_house(lab: Lab, unwatched_seconds: float) -> None:
    """What happens by itself: scratch jobs stop and expire, and idle things leave memory."""
    for tick in count():
        try:
            lab.services.workers.inspect()
            await _tidy_drivers(lab, unwatched_seconds)
            if tick % _TICKS_AN_EXPIRY == 0:
                await _expire_scratch(lab)
        except Refusal:
            pass  # a job deleted meanwhile, or a full disk: the next tick tries again
        except Exception:
            log.exception("Housekeeping failed.")
        await asyncio.sleep(_TICK_SECONDS)


async def _tidy_drivers(lab: Lab, unwatched_seconds: float) -> None:
    for driver in list(lab.recent.values()):
        job = driver.job
        unvisited = 0 if driver.watchers else time.time() - job.visited
        if driver.deleted:
            lab.recent.pop(job.id)
        elif job.scratch and job.status.is_active and unvisited > unwatched_seconds:
            await driver.pause()
        elif unvisited > _IDLE_DRIVER_SECONDS and not driver.is_needed:
            lab.recent.pop(job.id)
            if job.scratch:
                await driver.update(visited=job.visited)


async def _expire_scratch(lab: Lab) -> None:
    rows = await lab.services.db.read(jobs.scratch)
    for _, newest_first in groupby(rows, key=lambda row: row["person"]):
        for rank, row in enumerate(newest_first):
            stale = rank >= SCRATCH_JOBS or time.time() - row["visited"] > SCRATCH_SECONDS
            if stale and row["id"] not in lab.recent:
                driver = await lab.driver(row["id"])
                if driver.job.scratch:  # unless it was kept just now
                    await driver.delete()
