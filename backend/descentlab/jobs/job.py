"""A job as it is stored and shown."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import orjson

from descentlab.jobs.people import Caller
from descentlab.spec.job import JOB_SPEC, JobSpec
from descentlab.version import VERSION

NOT_STARTED = -1


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    DIVERGED = "diverged"
    CANCELLED = "cancelled"
    FAILED = "failed"

    @property
    def is_active(self) -> bool:
        """It has, or waits for, a worker."""
        return self in (Status.QUEUED, Status.RUNNING)

    @property
    def is_complete(self) -> bool:
        """It has nothing left to compute."""
        return self in (Status.DONE, Status.DIVERGED)

    @property
    def is_final(self) -> bool:
        """It has ended, well or badly."""
        return not self.is_active and self is not Status.PAUSED


@dataclass(kw_only=True)
class Plan:
    """A checked spec, and what the scheduler needs to know of it."""

    kind: str
    spec_json: bytes
    outline_json: bytes  # the spec without its points, weights and changes
    length: int  # epochs of a run, or cells of a study
    large: bool  # too slow or too big to share a worker with live runs
    dataset: str | None
    name: str | None
    pace: float | None
    scratch: bool

    @property
    def spec(self) -> JobSpec:
        """Parsed anew each time, which is slow for a spec with many points."""
        return JOB_SPEC.validate_json(self.spec_json)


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

    @property
    def progress(self) -> float:
        return 1.0 if self.status is Status.DONE else self.epoch / max(self.length, 1)

    def is_visible_to(self, caller: Caller) -> bool:
        return self.shared or caller.controls(self.person)

    def view(self, caller: Caller, *, outline: bool = False) -> dict[str, Any]:
        if self.kind == "train":
            counts = {"epoch": self.epoch, "epochs": self.length}
        else:
            counts = {"cells_done": self.position, "cells": self.length}
        return {
            "id": self.id,
            "kind": self.kind,
            "name": self.name,
            "status": self.status,
            "progress": self.progress,
            **counts,
            "seconds_left": self.seconds_left if self.status.is_active else None,
            "error": self.error,
            "notice": self.notice,
            "scratch": self.scratch,
            "shared": self.shared,
            "editable": caller.controls(self.person),
            "member": caller.member_seen(self.person),
            "created": self.created,
            "spec": orjson.Fragment(self.outline_json if outline else self.spec_json),
        }
