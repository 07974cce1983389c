"""The store's tables, its connections, and the checksummed blobs in which it keeps arrays.

The server has one writer and one reader, each on a thread, so the disk never stalls it.
"""

import asyncio
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar, TypeVarTuple

import numpy as np
import orjson
import safetensors.numpy
from filelock import FileLock, Timeout

from descentlab.data.samples import Array
from descentlab.jobs.job import MB
from descentlab.spec.refusal import StorageError
from descentlab.spec.upgrade import from_first_release, task_of
from descentlab.system import is_on_local_disk

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

FILE_NAME = "store.sqlite"
_BUSY_SECONDS = 60  # without WAL, readers and the writer wait for each other
# Left free, so that on a full disk jobs can still be stopped and deleted.
RESERVE_BYTES = 64 * MB
_CHECKSUM_BYTES = 4

MIGRATIONS = [
    """
    CREATE TABLE jobs (
        id TEXT PRIMARY KEY,
        person TEXT NOT NULL,
        created REAL NOT NULL,
        visited REAL NOT NULL,
        version TEXT NOT NULL,
        kind TEXT NOT NULL,
        status TEXT NOT NULL,
        position INTEGER NOT NULL,
        length INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        large INTEGER NOT NULL,
        scratch INTEGER NOT NULL,
        shared INTEGER NOT NULL,
        bytes INTEGER NOT NULL DEFAULT 0,
        pace REAL,
        dataset TEXT,
        name TEXT,
        error TEXT,
        notice TEXT,
        outline_json BLOB NOT NULL
    );
    CREATE INDEX jobs_by_age ON jobs (created);
    CREATE INDEX jobs_by_person ON jobs (person, scratch, created, bytes);
    CREATE INDEX jobs_shared ON jobs (shared, person);
    CREATE INDEX jobs_scratch ON jobs (person, visited) WHERE scratch;
    CREATE INDEX jobs_by_dataset ON jobs (dataset) WHERE dataset IS NOT NULL;

    -- What is too bulky for a job's row: its spec, summary and origin.
    CREATE TABLE documents (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, name)
    );
    CREATE TABLE history (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        last_epoch INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, last_epoch)
    );
    CREATE TABLE checkpoints (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        epoch INTEGER NOT NULL,
        part INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, epoch, part)
    );
    CREATE TABLE cells (
        job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        cell INTEGER NOT NULL,
        arrival INTEGER NOT NULL,
        record BLOB NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, cell),
        UNIQUE (job, arrival)
    );
    CREATE TABLE uploads (
        id TEXT PRIMARY KEY,
        person TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        shared INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE members (id TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE);
    CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """
    + "".join(
        # A job's `bytes` follows its blobs, so that a quota never has to scan them.
        f"""
        CREATE TRIGGER {table}_{event} AFTER {event} ON {table} BEGIN
            UPDATE jobs SET bytes = bytes {sign} {size.format(row)} WHERE id = {row}.job;
        END;
        """
        for table, size in [
            ("documents", "length({0}.data)"),
            ("history", "length({0}.data)"),
            ("checkpoints", "length({0}.data)"),
            ("cells", "(length({0}.data) + length({0}.record))"),
        ]
        for event, sign, row in [("insert", "+", "new"), ("delete", "-", "old")]
    ),
    # Settings came whose defaults are not what the first release did.
    """
    CREATE TEMP VIEW findings AS SELECT id, coalesce(
        (SELECT record FROM cells WHERE job = id LIMIT 1),
        (SELECT data FROM documents WHERE job = id AND name = 'summary')
    ) AS record FROM jobs;
    REPLACE INTO documents SELECT job, name, from_first_release(data, record)
        FROM documents JOIN findings ON job = id WHERE name = 'spec';
    UPDATE jobs SET outline_json = from_first_release(
        outline_json, (SELECT record FROM findings WHERE findings.id = jobs.id)
    );
    DROP VIEW findings;
    """,
]


def connect(folder: Path) -> Connection:
    connection = sqlite3.connect(
        folder / FILE_NAME, _BUSY_SECONDS, check_same_thread=False, isolation_level=None
    )
    connection.row_factory = sqlite3.Row
    return connection


def transact(connection: Connection, work: Callable[[Connection, *Ts], T], *args: *Ts) -> T:
    """`work(connection, *args)`: all of its writes or none, and one snapshot for its reads."""
    try:
        with connection:
            connection.execute("BEGIN")
            return work(connection, *args)
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise StorageError(
            f"The store could not be written or read ({error}). If the disk is full, free some "
            "space or delete old jobs. What was stored before is intact."
        ) from error


class Database:
    """The store of one data folder, which it locks against other servers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with ExitStack() as opened:
            try:
                folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                opened.enter_context(FileLock(folder / "lock", timeout=0, thread_local=False))
                # It holds tokens. SQLite gives its other files the same permissions.
                (folder / FILE_NAME).touch(mode=0o600)
                self._writer = opened.enter_context(closing(connect(folder)))
                _migrate(self._writer, folder)
                self._reader = opened.enter_context(closing(connect(folder)))
            except Timeout:
                raise StorageError(
                    f"Another Descent Lab is using {folder}. Stop it, or choose another --data-dir."
                ) from None
            except (OSError, sqlite3.Error) as error:
                raise StorageError(
                    f"Cannot open the store in {folder} ({error}). Check the folder's permissions "
                    "and free space, or choose another --data-dir."
                ) from None
            self._writes = opened.enter_context(ThreadPoolExecutor(1, "store-writer"))
            self._reads = opened.enter_context(ThreadPoolExecutor(1, "store-reader"))
            self.close = opened.pop_all().close

    async def read(self, query: Callable[[Connection, *Ts], T], *args: *Ts) -> T:
        reading = self._reads.submit(lambda: transact(self._reader, query, *args))
        return await asyncio.wrap_future(reading)

    async def write(self, change: Callable[[Connection, *Ts], T], *args: *Ts) -> T:
        """On disk when this returns. Writes keep their order, even if the caller is cancelled."""
        writing = self._writes.submit(lambda: transact(self._writer, change, *args))
        return await asyncio.shield(asyncio.wrap_future(writing))

    def check_room(self, size: int) -> None:
        if shutil.disk_usage(self.folder).free < size + RESERVE_BYTES:
            raise StorageError(
                "The server's disk is full. Free some space or delete old jobs, then try again. "
                "What was stored before is intact."
            )


def _migrate(connection: Connection, folder: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise StorageError(
            f"The store in {folder} was written by a newer Descent Lab (store version {version}; "
            f"this one reads up to {len(MIGRATIONS)}). Upgrade, or choose another --data-dir."
        )
    # WAL shares memory through a file, which a network disk does not keep consistent.
    journal = "WAL" if is_on_local_disk(folder) else "TRUNCATE"
    connection.executescript(
        f"""
        PRAGMA auto_vacuum = FULL;
        PRAGMA fullfsync = ON;  -- for macOS
        PRAGMA journal_mode = {journal};
        PRAGMA journal_size_limit = {16 * MB};
        PRAGMA synchronous = FULL;
        PRAGMA foreign_keys = ON;
        PRAGMA recursive_triggers = ON;  -- so that a replaced row counts as deleted
        """
    )
    connection.create_function("from_first_release", 2, _from_first_release)
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")


def _from_first_release(spec: bytes, record: bytes | None) -> bytes:
    try:
        task = task_of(orjson.loads(record or b"{}"))
        return orjson.dumps(from_first_release(orjson.loads(spec), task))
    except (ValueError, LookupError):
        return spec  # one damaged job must not shut its owner out of all the others


class Damaged(StorageError):
    """A blob no longer matches its checksum."""


def pack(arrays: Mapping[str, Array]) -> bytes:
    data = safetensors.numpy.save({name: np.asarray(a, order="C") for name, a in arrays.items()})
    return data + _checksum(data)


def unpack(blob: bytes) -> dict[str, Array]:
    data = blob[:-_CHECKSUM_BYTES]
    if not data or blob[-_CHECKSUM_BYTES:] != _checksum(data):
        raise Damaged("Part of this job is damaged on disk. Submit its spec again to recompute it.")
    return safetensors.numpy.load(data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "little")
