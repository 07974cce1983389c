"""What every job's driver needs of the rest of the server."""

import asyncio
from dataclasses import dataclass, field

from descentlab.data.folder import FolderLibrary
from descentlab.jobs import plans
from descentlab.jobs.cells import CellRunner
from descentlab.jobs.errors import OverLimit
from descentlab.jobs.job import Plan
from descentlab.jobs.people import MB, Caller
from descentlab.jobs.store import jobs, uploads
from descentlab.jobs.store.database import Database
from descentlab.jobs.worker.context import with_library
from descentlab.jobs.workers import Workers
from descentlab.spec.data import AutoMpgData, GeneratedData, PointsData
from descentlab.spec.train import TrainSpec

# How many of one person's runs train at once. The rest stay queued, and hold no memory.
_LIVE_SEATS = 64
_LARGE_SEATS = 10
# A spec within these is checked in a few milliseconds, without a worker.
_QUICK_BYTES = 128 * 1024
_QUICK_SAMPLES = 5_000


@dataclass
class Services:
    db: Database
    library: FolderLibrary
    workers: Workers
    cells: CellRunner
    _seats: dict[tuple[str, bool], asyncio.Semaphore] = field(default_factory=dict)

    def seat(self, person: str, large: bool) -> asyncio.Semaphore:
        seats = asyncio.Semaphore(_LARGE_SEATS if large else _LIVE_SEATS)
        return self._seats.setdefault((person, large), seats)

    async def check(self, caller: Caller, proposal: plans.Proposal) -> tuple[Plan, bool]:
        """`plans.check`, in a worker unless it is sure to be quick."""
        if len(proposal.spec_json) <= _QUICK_BYTES and b'"axes"' not in proposal.spec_json:
            spec = proposal.spec()
            if isinstance(spec, TrainSpec) and _has_little_data(spec):
                return plans.check(self.library, spec, ())
        datasets = None if caller.is_owner else await self.db.read(uploads.usable_by, caller.id)
        checked: tuple[Plan, bool] = await self.workers.errand(
            caller.id, with_library, plans.check, proposal, datasets
        )
        return checked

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
