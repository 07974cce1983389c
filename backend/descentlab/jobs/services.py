"""What every job's driver needs of the rest of the server, and who may use each upload."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, TypeVarTuple

from descentlab.data.library import FolderLibrary
from descentlab.data.tables.store import TableStore, Upload, no_such_table
from descentlab.experiments.study import Executor
from descentlab.jobs import plans
from descentlab.jobs.job import MB, Caller, Job, Plan
from descentlab.jobs.process import with_library
from descentlab.jobs.scheduler import PoolExecutor, Workers
from descentlab.jobs.store import jobs, uploads
from descentlab.jobs.store.database import Database
from descentlab.jobs.worker.tasks import run_cell
from descentlab.spec.data import AutoMpgData, GeneratedData, PointsData
from descentlab.spec.refusal import Conflict, Forbidden, NotFound, OverLimit
from descentlab.spec.train import TrainSpec

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# How many of one person's runs train at once. The rest stay queued, and hold no memory.
_LIVE_SLOTS = 64
_LARGE_SLOTS = 10
# A spec within these is checked in a few milliseconds, without a worker.
_QUICK_BYTES = 128 * 1024
_QUICK_SAMPLES = 5_000
_MOST_NAMED_JOBS = 10


@dataclass
class Services:
    db: Database
    library: FolderLibrary
    workers: Workers
    scheduler: str | None  # Dask's address, if cells run there
    _slots: dict[tuple[str, bool], asyncio.Semaphore] = field(default_factory=dict)

    def run_slot(self, person: str, large: bool) -> asyncio.Semaphore:
        slots = asyncio.Semaphore(_LARGE_SLOTS if large else _LIVE_SLOTS)
        return self._slots.setdefault((person, large), slots)

    async def check(self, caller: Caller, proposal: plans.Proposal) -> tuple[Plan, bool]:
        """`plans.check`, in a worker unless it is sure to be quick."""
        if len(proposal.spec_json) <= _QUICK_BYTES and b'"axes"' not in proposal.spec_json:
            spec = proposal.spec()
            if isinstance(spec, TrainSpec) and _has_little_data(spec):
                return plans.check(self.library, spec, ())
        datasets = None if caller.is_owner else await self.db.read(uploads.usable_by, caller.id)
        return await self.in_background(caller, plans.check, proposal, datasets)

    async def in_background(
        self, caller: Caller, function: Callable[[FolderLibrary, *Ts], T], *args: *Ts
    ) -> T:
        """`function(library, *args)` in a low-priority worker."""
        return await self.workers.tasks.call(caller.id, with_library, function, *args)

    @asynccontextmanager
    async def executor(self, job: Job) -> AsyncIterator[Executor]:
        if self.scheduler:
            from descentlab.jobs.cluster import connected

            async with connected(self.scheduler, job.spec_json, self.library) as cluster:
                yield cluster
        else:
            yield PoolExecutor(self.workers.cells, job.person, partial(run_cell, job_id=job.id))

    async def count_cores(self) -> int:
        """How many a study would run on."""
        if not self.scheduler:
            return self.workers.cells.cores
        from descentlab.jobs.cluster import count_cores

        return await count_cores(self.scheduler)

    async def check_room(self, caller: Caller, size: int, new_jobs: int = 0) -> None:
        """Refuse to store `size` more bytes on a full disk, or past a member's share."""
        self.db.check_room(size)
        if caller.is_owner:
            return
        count, stored = await self.db.read(jobs.usage, caller.id)
        limits = caller.limits
        if stored + size > limits.stored_bytes or count + new_jobs > limits.stored_jobs:
            raise OverLimit(
                f"A class member can store {limits.stored_jobs:,} jobs and "
                f"{limits.stored_bytes // MB:,} MB. Delete some of your jobs or tables."
            )


def _has_little_data(spec: TrainSpec) -> bool:
    if isinstance(spec.data, GeneratedData):
        return spec.data.samples <= _QUICK_SAMPLES
    return isinstance(spec.data, PointsData | AutoMpgData)


class Uploads:
    """Who may use, share and delete each uploaded table."""

    def __init__(self, db: Database, tables: TableStore) -> None:
        self._db = db
        self._tables = tables
        self._changing = asyncio.Lock()

    async def open(self, caller: Caller, upload_id: str, *, change: bool = False) -> Upload:
        """A table that the caller may use, or with `change`, share and delete."""
        upload = self._tables.find(upload_id)
        rights = (await self.rights(caller, [upload_id])).get(upload_id)
        if upload is None or rights is None:
            raise NotFound(no_such_table(upload_id).message)
        if change and not rights["editable"]:
            raise Forbidden("This table is shared for use only. Upload your own copy to change it.")
        return upload

    async def rights(self, caller: Caller, upload_ids: Sequence[str]) -> dict[str, dict[str, Any]]:
        """For each table that the caller can see: `shared`, `editable` and `member`."""
        access = await self._db.read(uploads.access, upload_ids)
        return {
            upload_id: {
                "shared": shared,
                "editable": caller.controls(person),
                "member": caller.member_seen(person),
            }
            for upload_id, (person, shared) in zip(upload_ids, access, strict=True)
            if shared or caller.controls(person)
        }

    async def share(self, caller: Caller, upload_id: str, shared: bool) -> None:
        await self.open(caller, upload_id, change=True)
        await self._db.write(uploads.share, upload_id, shared)

    async def delete(self, caller: Caller, upload_id: str) -> None:
        """Refused while jobs use it, and no job can start meanwhile."""
        await self.open(caller, upload_id, change=True)
        async with self._changing:
            if users := await self._db.read(uploads.users, upload_id):
                raise Conflict(_in_use(caller, users))
            await asyncio.to_thread(self._tables.remove, upload_id)
            await self._db.write(uploads.delete, upload_id)

    @asynccontextmanager
    async def kept(self, upload_id: str | None) -> AsyncIterator[None]:
        """Keep a table from being deleted while a job that uses it is being stored."""
        if upload_id is None:
            yield
            return
        async with self._changing:
            if self._tables.find(upload_id) is None:
                raise no_such_table(upload_id)
            yield


def _in_use(caller: Caller, users: Sequence[tuple[str, str, str | None]]) -> str:
    names = [
        f"{name} ({job_id})" if name else job_id
        for job_id, person, name in users
        if caller.controls(person)
    ][:_MOST_NAMED_JOBS]
    if others := len(users) - len(names):
        names.append(f"{others} {'more' if names else 'of other people'}")
    return f"These jobs use the table: {', '.join(names)}. They must be deleted first."
