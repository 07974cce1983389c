"""Queries on a study's finished cells."""

from collections.abc import Sequence
from sqlite3 import Connection

import orjson

from descentlab.experiments.study import Cell
from descentlab.jobs.store import jobs
from descentlab.jobs.store.database import pack, unpack
from descentlab.wire import to_json


def count(db: Connection, job_id: str) -> int:
    query = "SELECT coalesce(max(arrival) + 1, 0) FROM cells WHERE job = ?"
    return int(db.execute(query, [job_id]).fetchone()[0])


def add(db: Connection, job_id: str, cell: Cell) -> int:
    """Store a cell, unless it is there already. Gives the number of cells now stored."""
    stored = count(db, job_id)
    stored += db.execute(
        "INSERT OR IGNORE INTO cells VALUES (?, ?, ?, ?, ?)",
        [job_id, cell.index, stored, to_json(cell.record), pack(cell.arrays)],
    ).rowcount
    jobs.update(db, job_id, {"position": stored})
    return stored


def finished(db: Connection, job_id: str) -> set[int]:
    return {row["cell"] for row in db.execute("SELECT cell FROM cells WHERE job = ?", [job_id])}


def arrivals(db: Connection, job_id: str, since: int, limit: int) -> list[bytes]:
    """Records as JSON, in the order in which the cells finished."""
    rows = db.execute(
        "SELECT record FROM cells WHERE job = ? AND arrival >= ? ORDER BY arrival LIMIT ?",
        [job_id, since, limit],
    )
    return [row["record"] for row in rows]


def records(db: Connection, job_id: str, count: int) -> list[bytes]:
    """The records of the first `count` cells to finish, as JSON, in index order."""
    rows = db.execute(
        "SELECT record FROM cells WHERE job = ? AND arrival < ? ORDER BY cell", [job_id, count]
    )
    return [row["record"] for row in rows]


def load(db: Connection, job_id: str, indices: Sequence[int]) -> list[Cell]:
    """Those of the cells that have finished, with their arrays."""
    rows = db.execute(
        "SELECT cell, record, data FROM cells "
        "WHERE job = ? AND cell IN (SELECT value FROM json_each(?)) ORDER BY cell",
        [job_id, to_json(list(indices)).decode()],
    )
    return [Cell(row["cell"], orjson.loads(row["record"]), unpack(row["data"])) for row in rows]
