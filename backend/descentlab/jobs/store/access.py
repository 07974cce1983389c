"""Queries on tokens and the class's members."""

import secrets
from sqlite3 import Connection


def secret(db: Connection, name: str) -> str | None:
    row = db.execute("SELECT value FROM secrets WHERE name = ?", [name]).fetchone()
    return row["value"] if row else None


def ensure_secret(db: Connection, name: str) -> str:
    """The secret of this name, drawn at random the first time."""
    value = secret(db, name) or secrets.token_urlsafe(24)
    db.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?)", [name, value])
    return value


def forget_secret(db: Connection, name: str) -> None:
    db.execute("DELETE FROM secrets WHERE name = ?", [name])


def members(db: Connection) -> dict[str, str]:
    """Each member's id, by the hash of their token."""
    return {row["token_hash"]: row["id"] for row in db.execute("SELECT * FROM members")}


def add_member(db: Connection, member_id: str, token_hash: str) -> None:
    db.execute("INSERT INTO members VALUES (?, ?)", [member_id, token_hash])


def remove_members(db: Connection) -> None:
    db.execute("DELETE FROM members")
