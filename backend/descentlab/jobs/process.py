"""A worker process, as the server and as a called function see it, and their messages.

A message is a length, then a pickle. The server sends `(function, arguments)` and the worker
answers `(succeeded, value)`, in order. Two messages take effect in the middle of a call: an empty
one asks the worker to abandon it, and one of a single byte says how many other cores it may use.
"""

import asyncio
import os
import pickle
import struct
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from threading import Event
from typing import Any, TypeVar, TypeVarTuple

import psutil

from descentlab.data.library import FolderLibrary
from descentlab.jobs.job import MB
from descentlab.jobs.store.database import connect, transact
from descentlab.spec.refusal import Refusal, WorkerLost
from descentlab.system import start_python

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

LENGTH = struct.Struct("<Q")
ABANDON = LENGTH.pack(0)
# BLAS gives other bits with another number of threads.
_ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_LOW_PRIORITY = psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19
_SECONDS_TO_ABANDON = 0.4


def encode(value: Any) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


class Abandoned(BaseException):
    """The server no longer wants this call's result."""


class Context:
    """What a function is given in the worker's process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.library = FolderLibrary(folder)
        self.abandoned = Event()

    def read(self, query: Callable[[Connection, *Ts], T], *args: *Ts) -> T:
        """From a snapshot of the store. Only the server writes to it."""
        return transact(self._connection, query, *args)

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


class Worker:
    """Starts its process when it is first called, and again after the process has died."""

    def __init__(self, folder: Path, *, background: bool, role: str = "") -> None:
        self.folder = folder
        self.role = role  # ends its command line, so that `ps` tells workers apart
        self.background = background
        self.last_used = time.monotonic()
        self._process: Process | None = None
        self._spare_cores: int | None = None  # what the process was last told
        self._replies: deque[asyncio.Future[Any]] = deque()
        self._readers: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return bool(self._replies)

    async def call(self, function: Callable[[Context, *Ts], T], *args: *Ts) -> T:
        """`function(context, *args)` in the process. Cancelling frees a background one's core."""
        message = encode((function, args))
        async with self._starting:
            process = self._process or await self._start()
        assert process.stdin
        reply: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._replies.append(reply)
        process.stdin.write(message)
        try:
            await asyncio.wait([reply])
            return reply.result()
        except asyncio.CancelledError:
            if self.background and not reply.done():
                process.stdin.write(ABANDON)
                await asyncio.wait([reply], timeout=_SECONDS_TO_ABANDON)
            raise
        finally:
            self.last_used = time.monotonic()
            if not reply.cancel():
                reply.exception()  # marks it as seen
            elif self.background:
                self.kill()

    def lend_cores(self, count: int) -> None:
        """Let the process spread its large products over this many other cores."""
        if self._process and self._process.stdin and count != self._spare_cores:
            self._spare_cores = count
            self._process.stdin.write(LENGTH.pack(1) + bytes([min(count, 255)]))

    def limit_memory(self, most_bytes: int) -> None:
        """End a process that has outgrown its share, and with it the call that did so."""
        with suppress(psutil.Error):
            if self._process and psutil.Process(self._process.pid).memory_info().rss > most_bytes:
                self.kill(
                    Refusal(
                        f"This needs more than the {most_bytes // MB:,} MB of memory that a worker "
                        "may use. Use a smaller model, batch or data, or raise --worker-memory."
                    )
                )

    def kill(self, reason: Refusal | None = None) -> None:
        process, self._process = self._process, None
        if process:
            # Not `process.kill()`, which can reap the child behind asyncio's back.
            with suppress(psutil.Error):
                if process.returncode is None:
                    psutil.Process(process.pid).kill()
        while self._replies:
            if not (reply := self._replies.popleft()).done():
                reply.set_exception(
                    reason or WorkerLost("A worker process ended unexpectedly. Try again.")
                )

    async def close(self) -> None:
        self.kill()
        await asyncio.gather(*self._readers)

    async def _start(self) -> Process:
        process = await start_python(
            *("-P", "-m", "descentlab.jobs.worker", self.folder, self.role),
            stdin=PIPE,
            stdout=PIPE,
            limit=4 * MB,
            env=os.environ | _ONE_THREAD,
        )
        if self.background:
            with suppress(psutil.Error):
                psutil.Process(process.pid).nice(_LOW_PRIORITY)
        self._process, self._spare_cores = process, None
        reader = asyncio.create_task(self._read(process))
        self._readers.add(reader)
        reader.add_done_callback(self._readers.discard)
        return process

    async def _read(self, process: Process) -> None:
        assert process.stdin
        assert process.stdout
        try:
            while True:
                (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                succeeded, value = pickle.loads(await process.stdout.readexactly(length))
                if process is self._process and not (reply := self._replies.popleft()).done():
                    (reply.set_result if succeeded else reply.set_exception)(value)
        except asyncio.IncompleteReadError:
            pass
        finally:
            if process is self._process:
                self.kill()
            process.stdin.close()
            await process.wait()
