"""A run's progress on its way to the store. Writes are batched; reads see all of it."""

import asyncio
import time
from typing import TypeVar

from descentlab.experiments.reports import History
from descentlab.jobs.job import MB, Caller, Job
from descentlab.jobs.services import Services
from descentlab.jobs.store import jobs, runs
from descentlab.jobs.worker.runs import SliceReport

Key = TypeVar("Key")

_SAVE_SECONDS = 1.0
_MOST_UNSAVED_BYTES = 16 * MB


class Journal:
    def __init__(self, job: Job, services: Services) -> None:
        self._job = job
        self._services = services
        self._history: list[History] = []
        self._checkpoints: dict[int, bytes] = {}
        self._documents: dict[str, bytes] = {}
        self._saved_at = time.monotonic()
        self._saving: asyncio.Task[None] | None = None
        self._store_is_settled = asyncio.Lock()

    @property
    def is_saved(self) -> bool:
        return not (self._history or self._checkpoints or self._documents)

    def add(self, report: SliceReport) -> None:
        if len(report.history):
            self._history.append(report.history)
        self._checkpoints |= report.checkpoints
        self._documents |= report.documents

    async def keep_up(self) -> None:
        """Save now and then without holding up training, unless the disk falls behind."""
        if self._saving and (self._saving.done() or self._size() > _MOST_UNSAVED_BYTES):
            saving, self._saving = self._saving, None
            await asyncio.shield(saving)
        due = time.monotonic() - self._saved_at > _SAVE_SECONDS
        if not self._saving and (due or self._size() > _MOST_UNSAVED_BYTES):
            self._saving = self._start_saving()

    async def save(self) -> None:
        self._saving = None
        await asyncio.shield(self._start_saving())

    def has_unsaved_checkpoint(self, epoch: int) -> bool:
        """Whether saving would shorten a replay up to `epoch`."""
        return any(unsaved <= epoch for unsaved in self._checkpoints)

    async def history(self, since: int = 0, chunks: int = -1) -> History:
        """The epochs from `since` on: all of them, or a first part of `chunks` stored chunks."""
        if self._history and self._history[0].epochs[0] <= since:
            pieces = self._unsaved_history(since)
        else:
            async with self._store_is_settled:
                pieces = await self._services.db.read(runs.history, self._job.id, since, chunks)
                if len(pieces) != chunks:
                    pieces += self._unsaved_history(since)
        if len(pieces) == 1 and pieces[0].epochs[0] >= since:
            return pieces[0]
        return History.join(pieces).between(since)

    async def document(self, name: str) -> bytes | None:
        unsaved = self._documents.get(name)
        return unsaved or await self._services.db.read(jobs.document, self._job.id, name)

    def _unsaved_history(self, since: int) -> list[History]:
        start = len(self._history)
        while start and self._history[start - 1].epochs[-1] >= since:
            start -= 1
        return self._history[start:]

    def _size(self) -> int:
        return sum(map(len, self._checkpoints.values()))

    def _start_saving(self) -> asyncio.Task[None]:
        self._saved_at = time.monotonic()
        task = asyncio.create_task(self._save())
        # A failure is met again by the next save, so one that nobody awaits is not news.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def _save(self) -> None:
        async with self._store_is_settled:
            if self.is_saved:
                return
            await self._services.check_room(Caller(self._job.person), self._size())
            history = list(self._history)
            checkpoints, documents = dict(self._checkpoints), dict(self._documents)
            await self._services.db.write(runs.save, self._job.id, history, checkpoints, documents)
            del self._history[: len(history)]
            self._checkpoints = _newer(self._checkpoints, checkpoints)
            self._documents = _newer(self._documents, documents)


def _newer(now: dict[Key, bytes], saved: dict[Key, bytes]) -> dict[Key, bytes]:
    return {key: blob for key, blob in now.items() if saved.get(key) is not blob}
