"""Queries on who owns each uploaded table. The tables themselves are in the library."""

from collections.abc import Sequence
from sqlite3 import Connection

from descentlab.jobs.job import OWNER


def add(db: Connection, upload_id: str, person: str, size: int) -> None:
    db.execute(
        "INSERT INTO uploads (id, person, bytes) VALUES (?, ?, ?) "
        "ON CONFLICT DO UPDATE SET bytes = excluded.bytes",
        [upload_id, person, size],
    )


def share(db: Connection, upload_id: str, shared: bool) -> None:
    db.execute(
        "INSERT INTO uploads VALUES (?, ?, 0, ?) "
        "ON CONFLICT DO UPDATE SET shared = excluded.shared",
        [upload_id, OWNER.id, shared],
    )


def delete(db: Connection, upload_id: str) -> None:
    db.execute("DELETE FROM uploads WHERE id = ?", [upload_id])


def access(db: Connection, upload_ids: Sequence[str]) -> list[tuple[str, bool]]:
    """Whose each is, and whether it is shared. One added by the command line is the owner's."""
    query = "SELECT person, shared FROM uploads WHERE id = ?"
    rows = (db.execute(query, [upload_id]).fetchone() for upload_id in upload_ids)
    return [(row["person"], bool(row["shared"])) if row else (OWNER.id, False) for row in rows]


def users(db: Connection, upload_id: str) -> list[tuple[str, str, str | None]]:
    """The id, person and name of each job that uses it."""
    rows = db.execute(
        "SELECT id, person, name FROM jobs WHERE dataset = ? ORDER BY created", [upload_id]
    )
    return [tuple(row) for row in rows]


def usable_by(db: Connection, person: str) -> set[str]:
    rows = db.execute("SELECT id FROM uploads WHERE person = ? OR shared", [person])
    return {row["id"] for row in rows}
