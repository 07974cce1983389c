"""The errors that users are meant to read. Those not about a setting have an HTTP status."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

_PLAIN_WORDS = {
    "extra_forbidden": "There is no such setting here. Check its spelling, or remove it.",
    "int_parsing": "Give a whole number.",
    "float_parsing": "Give a number, such as 0.5.",
}


class Refusal(ValueError):
    """Bad input. The message names the cause and the way out; `field` is its dotted path."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message, field)
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message

    @staticmethod
    def from_validation(errors: Iterable[Mapping[str, Any]]) -> "Refusal":
        """Word the first of Pydantic's `errors()`."""
        error = next(iter(errors))
        cause = error.get("ctx", {}).get("error")
        # Union tags are written <like this>, and are not part of the path that the user wrote.
        path = [str(part) for part in error["loc"] if not str(part).startswith("<")]
        if isinstance(cause, Refusal):
            return type(cause)(cause.message, ".".join(filter(None, [*path, cause.field])) or None)
        message = _PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Value error, ")
        kind = NoSuchSetting if error["type"] == "extra_forbidden" else Refusal
        return kind(message, ".".join(path) or None)


class NoSuchSetting(Refusal):
    """`field` names a setting that does not exist."""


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
