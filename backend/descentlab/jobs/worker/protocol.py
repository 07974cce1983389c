"""Messages between the server and its own child processes: a length, then a pickle.

The server sends `(function, arguments)` and the worker answers `(succeeded, value)`, in order.
Two messages take effect in the middle of a call: an empty one asks the worker to abandon it, and
one of a single byte says how many other cores it may use.
"""

import pickle
import struct
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from threading import Event
from typing import Any, TypeVar, TypeVarTuple

from descentlab.data.library import FolderLibrary
from descentlab.jobs.store.database import connect, transaction

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

LENGTH = struct.Struct("<Q")
ABANDON = LENGTH.pack(0)


def encode_spare_cores(count: int) -> bytes:
    return LENGTH.pack(1) + bytes([min(count, 255)])


def encode(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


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


def with_library(context: Context, function: Callable[[FolderLibrary, *Ts], T], *args: *Ts) -> T:
    return function(context.library, *args)
