"""The runs that a worker holds in memory. Any of them can be rebuilt from the store."""

import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace

from descentlab.experiments.resolve import Setup, resolve, resolve_with
from descentlab.experiments.run import Run
from descentlab.jobs.origin import Origin
from descentlab.jobs.people import MB
from descentlab.jobs.store import jobs, runs
from descentlab.jobs.store.arrays import Damaged, unpack
from descentlab.jobs.worker.context import Context
from descentlab.spec.train import TrainSpec

_MOST_JOBS = 128
_MOST_BYTES = 256 * MB
_IN_USE_SECONDS = 3
_SPARE_CURSORS = 2
_BYTES_A_PARAMETER = 32  # with its gradient, moments and kept copies


@dataclass(eq=False)
class Cursor:
    """A run at some epoch."""

    run: Run
    replayed: bool = False  # rather than loaded as it was stored


@dataclass(eq=False)
class HeldJob:
    id: str
    revision: int
    setup: Setup
    foreign: bool  # first computed by another engine or processor, or from other rows
    cursors: list[Cursor] = field(default_factory=list)
    damaged: set[int] = field(default_factory=set)
    used: float = 0.0

    @property
    def size(self) -> int:
        setup = self.setup
        parameters = setup.spec.model.parameter_count(setup.inputs, setup.outputs)
        data = sum(rows.x.nbytes for rows in setup.data.parts.values())
        return data + len(self.cursors) * (data + parameters * _BYTES_A_PARAMETER)

    def reach(
        self, context: Context, epoch: int, seconds: float, *, between_epochs: bool = False
    ) -> Cursor | None:
        """The run at `epoch`, or None if replaying up to it needs more than `seconds`."""
        usable = [
            cursor
            for cursor in self.cursors
            if cursor.run.epoch < epoch
            or (cursor.run.stands_at(epoch) and (cursor.run.between_epochs or not between_epochs))
        ]
        cursor = max(usable, key=_progress, default=None)
        if cursor is None or cursor.run.epoch < epoch:
            cursor = self._load(context, cursor.run.epoch if cursor else -1, epoch) or cursor
        if cursor is None:
            cursor = Cursor(Run(self.setup), replayed=True)
            cursor.run.advance(0)
        self.keep(cursor)
        run = cursor.run
        if run.epoch < epoch and run.status == "running":
            cursor.replayed = True
            run.seek(epoch, seconds)
        return cursor if run.stands_at(epoch) or run.status != "running" else None

    def keep(self, cursor: Cursor) -> None:
        """Hold the furthest cursor, which is the one that trains, and the last few used."""
        cursors = [*(other for other in self.cursors if other is not cursor), cursor]
        furthest = max(cursors, key=_progress)
        self.cursors = [c for c in cursors if c is furthest or c in cursors[-_SPARE_CURSORS:]]

    def amend(self, spec: TrainSpec, revision: int) -> None:
        new_changes = spec.changes[len(self.setup.spec.changes) :]
        self.setup, self.revision = resolve_with(spec, self.setup.data), revision
        self.cursors = [
            cursor
            for cursor in self.cursors
            if cursor.run.between_epochs
            and cursor.run.status != "diverged"
            and all(cursor.run.epoch <= change.epoch for change in new_changes)
        ]
        for cursor in self.cursors:
            cursor.run.amend(spec)

    def _load(self, context: Context, after: int, until: int) -> Cursor | None:
        with context.store() as db:
            for epoch, blob in runs.checkpoints(db, self.id, after, until):
                try:
                    return Cursor(Run(self.setup, checkpoint=unpack(blob)))
                except Damaged:
                    self.damaged.add(epoch)
        return None


def _progress(cursor: Cursor) -> tuple[int, bool]:
    return cursor.run.epoch, not cursor.run.between_epochs


_held: OrderedDict[str, HeldJob] = OrderedDict()


def hold(context: Context, job_id: str, revision: int) -> HeldJob:
    held = _held.get(job_id)
    if held is None:
        _make_room()
        held = _held[job_id] = _open(context, job_id, revision)
    elif held.revision < revision:
        held.amend(_spec(context, job_id), revision)
    held.used = time.monotonic()
    _held.move_to_end(job_id)
    return held


def release(job_id: str) -> None:
    _held.pop(job_id, None)


def _spec(context: Context, job_id: str) -> TrainSpec:
    with context.store() as db:
        return TrainSpec.model_validate_json(jobs.spec_json(db, job_id))


def _open(context: Context, job_id: str, revision: int) -> HeldJob:
    setup = resolve(_spec(context, job_id), context.library)
    with context.store() as db:
        stored = jobs.document(db, job_id, "origin")
    if stored is None:
        return HeldJob(job_id, revision, setup, foreign=False)
    origin = Origin.unpack(stored)
    # The stored weights belong with the stored scaling, whatever this version would fit.
    trained_on = replace(setup, data=replace(setup.data, encoding=origin.encoding))
    return HeldJob(job_id, revision, trained_on, foreign=not origin.matches(setup.data))


def _make_room() -> None:
    size = sum(held.size for held in _held.values())
    for held in list(_held.values()):
        full = size > _MOST_BYTES or len(_held) >= _MOST_JOBS
        if not full or time.monotonic() - held.used < _IN_USE_SECONDS:
            return
        size -= held.size
        release(held.id)
