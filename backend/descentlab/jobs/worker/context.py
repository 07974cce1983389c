"""What a worker gives to each function that it calls."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from threading import Event
from typing import Any

from descentlab.data.folder import FolderLibrary
from descentlab.jobs.store.database import connect, transaction


class Abandoned(BaseException):
    """The server no longer wants this call's result."""


class Context:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.library = FolderLibrary(folder)
        self.abandoned = Event()

    def store(self) -> AbstractContextManager[Connection]:
        """A snapshot of the store. Only the server writes to it."""
        return transaction(self._connection)

    def heartbeat(self) -> None:
        if self.abandoned.is_set():
            raise Abandoned

    @cached_property
    def _connection(self) -> Connection:
        connection = connect(self.folder)
        connection.execute("PRAGMA query_only = ON")
        return connection


def with_library(context: Context, function: Callable[..., Any], *args: Any) -> Any:
    return function(context.library, *args)
