"""Tokens: the owner's, the class link's, and one for each member who has joined."""

import asyncio
import hashlib
import secrets
from typing import Self

from starlette.requests import HTTPConnection

from descentlab.jobs.job import OWNER, Caller
from descentlab.jobs.store import access as stored
from descentlab.jobs.store.database import Database
from descentlab.server.settings import Settings
from descentlab.spec.refusal import Conflict, OverLimit, Unauthenticated

MOST_MEMBERS = 500
JOIN_PAGE = "join.html"


def sign_in_link(address: str, token: str) -> str:
    # A browser never sends a fragment, so the token stays out of a proxy's log.
    return f"{address}{JOIN_PAGE}#token={token}"


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Access:
    """Without an owner's token, everybody who can reach the server is its owner."""

    def __init__(self, db: Database, owner_token: str | None, site: str) -> None:
        self.owner_token = owner_token
        self.class_token: str | None = None
        # Browsers share cookies between the ports of a host, so each store has its own name.
        self.cookie_name = f"descentlab-{_hash(site)[:8]}"
        self._db = db
        self.members: dict[str, str] = {}  # ids, by the hash of their token
        self._class_ended = asyncio.Event()

    @classmethod
    async def load(cls, db: Database, settings: Settings) -> Self:
        token = settings.token.get_secret_value() if settings.token else None
        if settings.needs_token:
            token = token or await db.write(stored.ensure_secret, "owner")
        access = cls(db, token, str(db.folder))
        access.class_token = await db.read(stored.secret, "class")
        access.members = await db.read(stored.members)
        return access

    def identify(self, connection: HTTPConnection) -> Caller | None:
        if self.owner_token is None:
            return OWNER
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            token = connection.cookies.get(self.cookie_name, "")
        return self._holder(token)

    async def sign_in(self, token: str, present: Caller | None) -> tuple[Caller, str | None]:
        """Who a link's token makes the caller, and their own token if it is a new one."""
        if holder := self._holder(token):
            return holder, token
        if self.class_token and _hash(token) == _hash(self.class_token):
            # Opening the class link again must not cost anybody their jobs.
            return (present, None) if present else await self._enrol()
        if self.owner_token is None:
            return OWNER, None
        raise Unauthenticated("This link or token is not valid. Ask for a new one.", "token")

    async def open_class(self) -> None:
        if self.owner_token is None:
            raise Conflict(
                "Only this computer can reach the server. To let a class in, start it with "
                "--host 0.0.0.0 or --public-url."
            )
        self.class_token = await self._db.write(stored.ensure_secret, "class")

    async def close_class(self, *, sign_out: bool) -> None:
        await self._db.write(stored.forget_secret, "class")
        self.class_token = None
        if sign_out:
            await self._db.write(stored.remove_members)
            self.members.clear()
            self._class_ended.set()
            self._class_ended = asyncio.Event()

    async def outlast(self, caller: Caller) -> None:
        """Raise once a member is shut out, so that their open streams end too."""
        if not caller.is_owner:
            await self._class_ended.wait()
            raise Unauthenticated("The class has ended. Ask for a new link.")

    def _holder(self, token: str) -> Caller | None:
        # Only hashes are compared, so timing says nothing about a token.
        digest = _hash(token)
        if self.owner_token and digest == _hash(self.owner_token):
            return OWNER
        return Caller(member) if (member := self.members.get(digest)) else None

    async def _enrol(self) -> tuple[Caller, str]:
        if len(self.members) >= MOST_MEMBERS:
            raise OverLimit(f"The class is full, at {MOST_MEMBERS} members. Tell its owner.")
        member, token = Caller(secrets.token_hex(6)), secrets.token_urlsafe(24)
        await self._db.write(stored.add_member, member.id, _hash(token))
        self.members[_hash(token)] = member.id
        return member, token
