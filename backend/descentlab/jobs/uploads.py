"""Who may use, share and delete each uploaded table."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from descentlab.data.tables.shelf import no_such_table
from descentlab.jobs.errors import Conflict, Forbidden, NotFound
from descentlab.jobs.people import Caller
from descentlab.jobs.services import Services
from descentlab.jobs.store import uploads

_MOST_NAMED_JOBS = 10


class Uploads:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self._changing = asyncio.Lock()

    async def check_room(self, caller: Caller, size: int) -> None:
        await self._services.check_room(caller, size)

    async def add(self, caller: Caller, upload_id: str, size: int) -> None:
        await self._db.write(uploads.add, upload_id, caller.id, size)

    async def require(self, caller: Caller, upload_id: str, change: bool = False) -> None:
        [(person, shared)] = await self._db.read(uploads.access, [upload_id])
        if caller.controls(person):
            return
        if not shared:
            raise NotFound(no_such_table(upload_id).message)
        if change:
            raise Forbidden("This table is shared for use only. Upload your own copy to change it.")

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
        await self.require(caller, upload_id, change=True)
        await self._db.write(uploads.share, upload_id, shared)

    @asynccontextmanager
    async def removing(self, caller: Caller, upload_id: str) -> AsyncIterator[None]:
        """Guard a table's deletion: refused while jobs use it, and no job can start meanwhile."""
        await self.require(caller, upload_id, change=True)
        async with self._changing:
            if users := await self._db.read(uploads.users, upload_id):
                raise Conflict(_in_use(caller, users))
            yield
            await self._db.write(uploads.delete, upload_id)

    @asynccontextmanager
    async def kept(self, upload_id: str | None) -> AsyncIterator[None]:
        """Keep a table from being deleted while a job that uses it is being stored."""
        if upload_id is None:
            yield
            return
        async with self._changing:
            if self._services.library.tables.find(upload_id) is None:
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
