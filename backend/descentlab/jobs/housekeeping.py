"""What happens by itself: scratch jobs stop and expire, and idle things leave memory."""

import asyncio
import logging
import time
from dataclasses import dataclass
from itertools import groupby

from descentlab.jobs.lab import Lab
from descentlab.jobs.store import jobs
from descentlab.spec.refusal import Refusal

log = logging.getLogger(__name__)

SCRATCH_SECONDS = 24 * 3600
SCRATCH_JOBS = 50  # a person
_IDLE_DRIVER_SECONDS = 30
_TICK_SECONDS = 0.25
_TICKS_AN_EXPIRY = 240


@dataclass(frozen=True)
class Housekeeping:
    lab: Lab
    unwatched_seconds: float

    async def run(self) -> None:
        ticks = 0
        while True:
            try:
                self.lab.services.workers.inspect()
                await self._tidy_drivers()
                if ticks % _TICKS_AN_EXPIRY == 0:
                    await self._expire_scratch()
            except Refusal:
                pass  # a job deleted meanwhile, or a full disk: the next tick tries again
            except Exception:
                log.exception("Housekeeping failed.")
            ticks += 1
            await asyncio.sleep(_TICK_SECONDS)

    async def _tidy_drivers(self) -> None:
        for driver in list(self.lab.recent.values()):
            job = driver.job
            unvisited = 0 if driver.watchers else time.time() - job.visited
            if driver.deleted:
                self.lab.recent.pop(job.id)
            elif job.scratch and job.status.is_active and unvisited > self.unwatched_seconds:
                await driver.pause()
            elif unvisited > _IDLE_DRIVER_SECONDS and not driver.is_needed:
                self.lab.recent.pop(job.id)
                if job.scratch:
                    await driver.update(visited=job.visited)

    async def _expire_scratch(self) -> None:
        rows = await self.lab.services.db.read(jobs.scratch)
        for _, newest_first in groupby(rows, key=lambda row: row["person"]):
            for rank, row in enumerate(newest_first):
                stale = rank >= SCRATCH_JOBS or time.time() - row["visited"] > SCRATCH_SECONDS
                if stale and row["id"] not in self.lab.recent:
                    driver = await self.lab.driver(row["id"])
                    if driver.job.scratch:  # unless it was kept just now
                        await driver.delete()
