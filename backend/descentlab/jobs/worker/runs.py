"""Train a run for a moment, or view it at some epoch. Any run can be rebuilt from the store."""

import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from sqlite3 import Connection
from typing import NamedTuple, TypeVar

from descentlab.engine import warmup
from descentlab.experiments.reports import History
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup, resolve, resolve_with
from descentlab.experiments.views.frames import frame
from descentlab.jobs.job import MB, NOT_STARTED
from descentlab.jobs.process import Context
from descentlab.jobs.store import jobs, runs
from descentlab.jobs.store.database import Damaged, pack, unpack
from descentlab.jobs.store.runs import Origin
from descentlab.spec.train import TrainSpec
from descentlab.wire import to_binary, to_json

T = TypeVar("T")

_MOST_JOBS = 128
_MOST_BYTES = 256 * MB
_IN_USE_SECONDS = 3
_SPARE_CURSORS = 2
_BYTES_A_PARAMETER = 32  # with its gradient, moments and kept copies


class FrameFormat(NamedTuple):
    """How a watcher wants frames."""

    binary: bool = True
    units: bool = False

    def encode(self, frame: object) -> bytes:
        return to_binary(frame) if self.binary else to_json(frame)


class Place(NamedTuple):
    """A run's state, by name: enough for any worker to rebuild it."""

    job_id: str
    revision: int
    epoch: int


class SliceRequest(NamedTuple):
    start: Place
    until: int
    seconds: float
    views: tuple[FrameFormat, ...]
    frame_due: bool
    checkpoint_due: bool
    halts: bool  # the run rests at `until`, so a frame and a checkpoint are due there


@dataclass
class SliceReport:
    history: History
    status: str
    training_seconds: float
    frames: dict[FrameFormat, bytes] = field(default_factory=dict)
    frame_seconds: float = 0.0
    checkpoints: dict[int, bytes] = field(default_factory=dict)
    documents: dict[str, bytes] = field(default_factory=dict)
    notice: str | None = None


@dataclass(eq=False)
class Cursor:
    """A run at some epoch."""

    run: Run
    replayed: bool = False  # rather than loaded as it was stored


@dataclass(eq=False)
class CachedRun:
    """A run's data, and the states of it that this worker has in memory."""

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

    @property
    def notice(self) -> str | None:
        if not self.damaged:
            return None
        return (
            f"The checkpoint of epoch {min(self.damaged)} is damaged on disk, "
            "so that part of the run is recomputed from an earlier one."
        )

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
            cursor = context.read(self._load, cursor.run.epoch if cursor else -1, epoch) or cursor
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
        """Keep the furthest cursor, which is the one that trains, and the last few used."""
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

    def _load(self, db: Connection, after: int, until: int) -> Cursor | None:
        for epoch, blob in runs.checkpoints(db, self.id, after, until):
            try:
                return Cursor(Run(self.setup, checkpoint=unpack(blob)))
            except Damaged:
                self.damaged.add(epoch)
        return None


def _progress(cursor: Cursor) -> tuple[int, bool]:
    return cursor.run.epoch, not cursor.run.between_epochs


_cache: OrderedDict[str, CachedRun] = OrderedDict()


def cached_run(context: Context, job_id: str, revision: int) -> CachedRun:
    cached = _cache.get(job_id)
    if cached is None:
        _make_room()
        cached = _cache[job_id] = _open(context, job_id, revision)
    elif cached.revision < revision:
        cached.amend(_spec(context, job_id), revision)
    cached.used = time.monotonic()
    _cache.move_to_end(job_id)
    return cached


def _spec(context: Context, job_id: str) -> TrainSpec:
    return TrainSpec.model_validate_json(context.read(jobs.spec_json, job_id))


def _open(context: Context, job_id: str, revision: int) -> CachedRun:
    setup = resolve(_spec(context, job_id), context.library)
    stored = context.read(jobs.document, job_id, "origin")
    if stored is None:
        return CachedRun(job_id, revision, setup, foreign=False)
    origin = Origin.unpack(stored)
    # The stored weights belong with the stored scaling, whatever this version would fit.
    trained_on = replace(setup, data=replace(setup.data, encoding=origin.encoding))
    return CachedRun(job_id, revision, trained_on, foreign=not origin.matches(setup.data))


def _make_room() -> None:
    size = sum(cached.size for cached in _cache.values())
    for cached in list(_cache.values()):
        full = size > _MOST_BYTES or len(_cache) >= _MOST_JOBS
        if not full or time.monotonic() - cached.used < _IN_USE_SECONDS:
            return
        size -= cached.size
        del _cache[cached.id]


def warm_up(_: Context, dtype: str = "float32") -> None:
    warmup.warm_up(dtype)


def train(context: Context, request: SliceRequest) -> SliceReport | None:
    """None while the run is still being replayed up to the start. Then ask again."""
    job_id, revision, start = request.start
    cached = cached_run(context, job_id, revision)
    stands_still = start == request.until
    if start == NOT_STARTED:
        run = Run(cached.setup)
        cached.keep(Cursor(run))
    elif cursor := cached.reach(context, start, request.seconds, between_epochs=stands_still):
        run = cursor.run
    else:
        return None
    began = time.perf_counter()
    try:
        history = run.advance(request.until, request.seconds)
    except BaseException:
        del _cache[job_id]  # its state is in doubt
        raise
    report = SliceReport(history, run.status, time.perf_counter() - began, notice=cached.notice)
    if cached.foreign and len(history):
        report.notice = "This run was continued by another version or on another processor."
    if start == NOT_STARTED:
        report.documents["origin"] = Origin.of(run.setup.data).pack()
    rests = run.status != "running" or (request.halts and run.epoch == request.until)
    if rests or len(history):
        report.documents["summary"] = to_json(run.summary())
        if rests or request.frame_due:
            began = time.perf_counter()
            report.frames = {form: form.encode(frame(run, form.units)) for form in request.views}
            report.frame_seconds = time.perf_counter() - began
        if (rests or request.checkpoint_due) and run.between_epochs:
            # A diverged state goes one past the last sound epoch, from where a fork can go on.
            epoch = run.epoch + (run.status == "diverged")
            report.checkpoints[epoch] = pack(run.checkpoint())
    return report


def view(
    context: Context, place: Place, seconds: float, function: Callable[[Run], T], ended: bool
) -> tuple[T, str | None] | None:
    """The function's value and any notice, or None while the run is being replayed to `place`."""
    cached = cached_run(context, place.job_id, place.revision)
    cursor = cached.reach(context, place.epoch, seconds)
    if cursor is None:
        return None
    if ended and cursor.run.refit_due:  # its last checkpoint is lost, or this cursor is older
        cursor.run.advance(seconds=seconds)
        return None
    value = function(cursor.run)
    if cached.foreign and cursor.replayed and isinstance(value, dict):
        value["recomputed"] = True
    return value, cached.notice
