"""Queries on jobs of any kind."""

from collections.abc import Mapping
from dataclasses import fields
from sqlite3 import Connection, Row
from typing import Any

from descentlab.experiments.reports import Status
from descentlab.jobs.job import Job
from descentlab.spec.refusal import NotFound

_COLUMNS = [field.name for field in fields(Job) if field.name not in ("spec_json", "seconds_left")]


def missing() -> NotFound:
    return NotFound("There is no such job. It may have been deleted, or it is not shared with you.")


def insert(db: Connection, job: Job) -> None:
    db.execute(
        f"INSERT INTO jobs ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})",
        [getattr(job, column) for column in _COLUMNS],
    )
    put_document(db, job.id, "spec", job.spec_json)


def update(db: Connection, job_id: str, values: Mapping[str, Any]) -> None:
    if "spec_json" in values:
        put_document(db, job_id, "spec", values["spec_json"])
    columns = [column for column in _COLUMNS if column in values]
    db.execute(
        f"UPDATE jobs SET {', '.join(f'{column} = ?' for column in columns)} WHERE id = ?",
        [*(values[column] for column in columns), job_id],
    )


def delete(db: Connection, job_id: str) -> None:
    db.execute("DELETE FROM jobs WHERE id = ?", [job_id])


def revision(db: Connection, job_id: str) -> int:
    """Also a check that the job has not been deleted."""
    row = db.execute("SELECT revision FROM jobs WHERE id = ?", [job_id]).fetchone()
    if row is None:
        raise missing()
    return int(row["revision"])


def get(db: Connection, job_id: str) -> Job:
    row = db.execute("SELECT * FROM jobs WHERE id = ?", [job_id]).fetchone()
    if row is None:
        raise missing()
    return _job(row, spec_json(db, job_id))


def page(
    db: Connection, person: str | None, filters: Mapping[str, Any], limit: int, offset: int
) -> tuple[list[Job], int]:
    """The newest jobs that `person` can see (everybody's for None), with outlines for specs."""
    equal = {column: filters[column] for column in _COLUMNS if filters.get(column) is not None}
    tests = [f"{column} = :{column}" for column in equal]
    if person is not None:
        tests.append("(person = :viewer OR shared)")
    chosen = f"FROM jobs WHERE {' AND '.join(tests) or 'true'}"
    values = {**equal, "viewer": person, "limit": limit, "offset": offset}
    (total,) = db.execute(f"SELECT count(*) {chosen}", values).fetchone()
    rows = db.execute(
        f"SELECT * {chosen} ORDER BY created DESC LIMIT :limit OFFSET :offset", values
    )
    return [_job(row, row["outline_json"]) for row in rows], total


def active(db: Connection) -> list[str]:
    rows = db.execute("SELECT id FROM jobs WHERE status IN ('queued', 'running') ORDER BY created")
    return [row["id"] for row in rows]


def scratch(db: Connection) -> list[Row]:
    """Every scratch job's id, person and last visit, each person's newest first."""
    return db.execute(
        "SELECT id, person, visited FROM jobs WHERE scratch ORDER BY person DESC, visited DESC"
    ).fetchall()


def usage(db: Connection, person: str) -> tuple[int, int]:
    """How many jobs a person has stored, and the bytes of those and of their uploads."""
    count, size = db.execute(
        "SELECT count(*), total(bytes) + (SELECT total(bytes) FROM uploads WHERE person = :person) "
        "FROM jobs WHERE person = :person",
        {"person": person},
    ).fetchone()
    return count, int(size)


def put_document(db: Connection, job_id: str, name: str, data: bytes) -> None:
    revision(db, job_id)
    db.execute("REPLACE INTO documents VALUES (?, ?, ?)", [job_id, name, data])


def document(db: Connection, job_id: str, name: str) -> bytes | None:
    found = db.execute("SELECT data FROM documents WHERE job = ? AND name = ?", [job_id, name])
    return next((row["data"] for row in found), None)


def spec_json(db: Connection, job_id: str) -> bytes:
    data = document(db, job_id, "spec")
    if data is None:
        raise missing()
    return data


def _job(row: Row, spec: bytes) -> Job:
    values: dict[str, Any] = {column: row[column] for column in _COLUMNS}
    values |= {flag: bool(row[flag]) for flag in ("large", "scratch", "shared")}
    values["status"] = Status(row["status"])
    return Job(**values, spec_json=spec)
