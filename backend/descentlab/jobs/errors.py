"""Refusals that are not about a setting, each with the HTTP status that it maps to."""

from typing import ClassVar

from descentlab.spec.refusal import Refusal


class StatusRefusal(Refusal):
    status: ClassVar[int]


class Unauthenticated(StatusRefusal):
    status = 401


class Forbidden(StatusRefusal):
    status = 403


class NotFound(StatusRefusal):
    status = 404


class Conflict(StatusRefusal):
    """The request does not suit the present state of things."""

    status = 409


class OverLimit(StatusRefusal):
    """A person's share of the server is used up."""

    status = 429


class WorkerLost(StatusRefusal):
    """A worker process ended before it answered."""

    status = 503


class StorageError(StatusRefusal):
    """The store cannot be opened, read or written."""

    status = 507
