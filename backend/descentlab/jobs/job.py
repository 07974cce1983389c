"""A job as it is stored and shown, and the people who may use it."""

from dataclasses import dataclass
from typing import NotRequired, cast

import orjson

from descentlab.experiments.kinds import KINDS
from descentlab.experiments.reports import Status
from descentlab.spec.job import Kind
from descentlab.version import VERSION
from descentlab.wire import Answer, Json

MB = 2**20
NOT_STARTED = -1


@dataclass(frozen=True)
class Limits:
    """One person's share."""

    active_jobs: int  # queued or running
    active_cells: int  # in those jobs, not yet finished
    stored_jobs: int
    stored_bytes: int  # jobs and uploads
    connections: int  # open streams and calls under way


OWNER_LIMITS = Limits(
    active_jobs=2_000,
    active_cells=2_000_000,
    stored_jobs=10**6,
    stored_bytes=2**60,
    connections=2_000,
)
MEMBER_LIMITS = Limits(
    active_jobs=32, active_cells=5_000, stored_jobs=1_000, stored_bytes=1_024 * MB, connections=100
)


@dataclass(frozen=True)
class Caller:
    """The server's owner, or a member of the class."""

    id: str

    @property
    def is_owner(self) -> bool:
        return self == OWNER

    @property
    def limits(self) -> Limits:
        return OWNER_LIMITS if self.is_owner else MEMBER_LIMITS

    def controls(self, person: str) -> bool:
        """Whether this caller may change what belongs to `person`."""
        return self.is_owner or self.id == person

    def member_seen(self, person: str) -> str | None:
        """Only the owner is told which member a thing belongs to."""
        return person if self.is_owner and person != self.id else None


OWNER = Caller("owner")


class JobView(Answer):
    """A job."""

    id: str
    kind: Kind
    name: str | None
    status: Status
    progress: float
    """From 0 to 1."""
    epoch: NotRequired[int]
    """A run's last complete epoch, of `epochs`."""
    epochs: NotRequired[int]
    cells_done: NotRequired[int]
    """A study's finished cells, of `cells`."""
    cells: NotRequired[int]
    seconds_left: float | None
    error: str | None
    """Why it failed."""
    notice: str | None
    """A fault that it has survived."""
    scratch: bool
    shared: bool
    """Whether the whole class can watch it."""
    editable: bool
    """Whether the caller may control it."""
    member: str | None
    """For the owner: the member whose job it is."""
    created: float
    """Seconds since 1970."""
    spec: Json
    """The spec with its defaults filled in."""


@dataclass(kw_only=True)
class Plan:
    """A checked spec, and what the scheduler needs to know of it."""

    kind: Kind
    spec_json: bytes
    outline_json: bytes  # the spec without its points, weights and changes
    length: int  # epochs of a run, or cells of a study
    large: bool  # too slow or too big to share a worker with live runs
    dataset: str | None
    name: str | None
    pace: float | None
    scratch: bool

    @property
    def is_study(self) -> bool:
        return KINDS[self.kind].study is not None


@dataclass(kw_only=True)
class Job(Plan):
    id: str
    person: str
    created: float
    visited: float  # when somebody last looked at it
    status: Status
    position: int  # a run's last scored epoch, or how many cells a study has finished
    revision: int = 0  # rises with each change that alters training
    version: str = VERSION  # of the Descent Lab that took it
    shared: bool = False
    error: str | None = None
    notice: str | None = None
    seconds_left: float | None = None

    @property
    def epoch(self) -> int:
        return max(self.position, 0)

    def is_visible_to(self, caller: Caller) -> bool:
        return self.shared or caller.controls(self.person)

    def view(self, caller: Caller, *, outline: bool = False) -> JobView:
        view: JobView = {
            "id": self.id,
            "kind": self.kind,
            "name": self.name,
            "status": self.status,
            "progress": 1.0 if self.status is Status.DONE else self.epoch / max(self.length, 1),
            "seconds_left": self.seconds_left if self.status.is_active else None,
            "error": self.error,
            "notice": self.notice,
            "scratch": self.scratch,
            "shared": self.shared,
            "editable": caller.controls(self.person),
            "member": caller.member_seen(self.person),
            "created": self.created,
            "spec": cast(Json, orjson.Fragment(self.outline_json if outline else self.spec_json)),
        }
        if self.is_study:
            return {**view, "cells_done": self.position, "cells": self.length}
        return {**view, "epoch": self.epoch, "epochs": self.length}
