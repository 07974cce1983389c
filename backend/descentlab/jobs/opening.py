"""Open a lab on a store, carry on with its unfinished jobs, and close it again."""

import asyncio
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from descentlab.data.folder import FolderLibrary
from descentlab.jobs.cells import CellRunner, LocalCells
from descentlab.jobs.housekeeping import Housekeeping
from descentlab.jobs.lab import Lab
from descentlab.jobs.services import Services
from descentlab.jobs.store import jobs
from descentlab.jobs.store.database import Database
from descentlab.jobs.workers import Workers


@asynccontextmanager
async def open_lab(
    db: Database, workers: Workers, scheduler: str | None, unwatched_seconds: float
) -> AsyncIterator[Lab]:
    library = FolderLibrary(db.folder)
    cells: CellRunner = LocalCells(workers.cells)
    if scheduler:
        cells = pkgutil.resolve_name("descentlab.jobs.cluster:ClusterCells")(scheduler, library)
    lab = Lab(Services(db, library, workers, cells))
    chores = [asyncio.create_task(workers.warm_up())]
    try:
        for job_id in await db.read(jobs.active):
            driver = await lab.driver(job_id)
            driver.visit()
            driver.start()
        chores.append(asyncio.create_task(Housekeeping(lab, unwatched_seconds).run()))
        yield lab
    finally:
        for chore in chores:
            chore.cancel()
        closing = [driver.close() for driver in lab.recent.values()]
        await asyncio.gather(*chores, *closing, return_exceptions=True)
        await asyncio.gather(cells.close(), workers.close())
