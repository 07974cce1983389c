"""What every request meets first: where it comes from, who sends it, and how large it is."""

import asyncio
import re
from collections import Counter
from urllib.parse import urlsplit

import numpy as np
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from descentlab.data.tables.table import MAX_FILE_BYTES
from descentlab.jobs.job import MB, Caller
from descentlab.server.access import Access
from descentlab.server.routes.common import close_refused, refusal_response
from descentlab.server.settings import Settings, is_loopback
from descentlab.spec.refusal import Forbidden, OverLimit, Refusal, Unauthenticated

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_OPEN_CALLS = ("/api/health", "/api/session")
_STOPPING = Refusal("The server is stopping. Its jobs go on when it starts again.")
_USE_PUBLIC_URL = (
    "To serve it through a proxy or under another name, start it with --public-url and the "
    "address that users see."
)
MOST_JSON_BYTES = 32 * MB
MOST_UPLOAD_BYTES = MAX_FILE_BYTES + MB  # with room for the form around the file
MOST_ANONYMOUS_BYTES = 4096
MOST_NESTING = 32
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


class Guard:
    """Leaves the `Caller`, or None, in `scope["caller"]`."""

    def __init__(self, app: ASGIApp, settings: Settings, access: Access) -> None:
        self.app = app
        self.access = access
        self._connections: Counter[Caller] = Counter()
        self.prefix = settings.prefix
        self.public_origin = settings.public_origin

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unanswered = scope["type"] == "http"

        async def send_with_headers(message: Message) -> None:
            nonlocal unanswered
            if message["type"] == "http.response.start":
                unanswered = False
                message["headers"] = [*message["headers"], *_SECURITY_HEADERS]
            await send(message)

        try:
            app = self._admit(scope)
        except Refusal as refusal:
            app = refusal_response(refusal)
        try:
            await app(scope, receive, send_with_headers)
        except asyncio.CancelledError:  # how uvicorn ends slow calls as it stops
            if unanswered:
                await refusal_response(_STOPPING, 503)(scope, receive, send_with_headers)

    async def _within_share(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller: Caller = scope["caller"]
        most = caller.limits.connections
        self._connections[caller] += 1
        try:
            if self._connections[caller] <= most:
                await self.app(scope, receive, send)
            else:
                refusal = OverLimit(f"You can have {most} streams and calls open. Close a tab.")
                if scope["type"] == "http":
                    await refusal_response(refusal)(scope, receive, send)
                else:
                    await (socket := WebSocket(scope, receive, send)).accept()
                    await close_refused(socket, refusal)
        finally:
            self._connections[caller] -= 1

    def _admit(self, scope: Scope) -> ASGIApp:
        if self.prefix and scope["path"] == self.prefix and scope["type"] == "http":
            return RedirectResponse(f"{self.prefix}/")
        # A proxy may pass the prefix on, or strip it.
        if scope["path"].startswith(f"{self.prefix}/"):
            scope["path"] = scope["path"].removeprefix(self.prefix)
        connection, path = HTTPConnection(scope), scope["path"]
        if self.access.owner_token is None:
            _require_direct_loopback(connection)
        is_call = path.startswith("/api/")
        self._require_own_origin(connection.headers, is_call)
        scope["caller"] = self.access.identify(connection)
        if scope["caller"] is None and is_call and path not in _OPEN_CALLS:
            raise Unauthenticated(
                "This server needs a token. Open the link that you were given, or send "
                "`Authorization: Bearer <token>`."
            )
        return self._within_share if is_call and scope["caller"] else self.app

    def _require_own_origin(self, headers: Headers, is_call: bool) -> None:
        host = headers.get("host")
        own = (None, self.public_origin, f"http://{host}", f"https://{host}")
        referrer = "/".join(headers.get("referer", "").split("/")[:3]) or None
        # Another site may link to a page, but not reach a call through a link, image or script.
        foreign_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if headers.get("origin") not in own or (is_call and (foreign_site or referrer not in own)):
            raise Forbidden(f"Pages from another site cannot use this server. {_USE_PUBLIC_URL}")


def _require_direct_loopback(connection: HTTPConnection) -> None:
    headers = connection.headers
    try:
        host = urlsplit(f"//{headers.get('host', '')}").hostname
    except ValueError:
        host = None
    # Where nginx adds no header of its own, it shows by speaking HTTP/1.0 or, once it is set up
    # for WebSockets, by asking to upgrade every request.
    forwarded = (
        any(name.startswith(_PROXY_HEADERS) for name in headers)
        or connection.scope.get("http_version") == "1.0"
        or (headers.get("connection", "").lower() == "upgrade" and "upgrade" not in headers)
    )
    if forwarded or not is_loopback(host):
        raise Forbidden(
            "This server has no login, so it answers only direct requests to localhost. "
            + _USE_PUBLIC_URL
        )


def nesting(text: bytes) -> int:
    """How deeply JSON nests, in time that is linear whatever it holds."""
    marks = np.frombuffer(_ESCAPE.sub(b"", text).translate(None, _NOT_STRUCTURE), np.uint8)
    outside_strings = ~np.logical_xor.accumulate(marks == ord('"'))
    opens = (marks == ord("[")) | (marks == ord("{"))
    closes = (marks == ord("]")) | (marks == ord("}"))
    steps = (opens.view(np.int8) - closes.view(np.int8)) * outside_strings
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


class BoundedBodies:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        is_upload = re.fullmatch(
            r"/api/(datasets(/[^/]+/parts)?|jobs/[^/]+/predict/file)", scope["path"]
        )
        most = MOST_UPLOAD_BYTES if is_upload else MOST_JSON_BYTES
        if scope["caller"] is None:
            most = MOST_ANONYMOUS_BYTES
        if int(Headers(scope=scope).get("content-length", 0)) > most:
            return await refusal_response(Refusal(_too_large(most)), 413)(scope, receive, send)
        size, parts = 0, []

        # FastAPI lets only an HTTPException out of the reading of a body.
        async def bounded_receive() -> Message:
            nonlocal size
            message = await receive()
            size += len(part := message.get("body", b""))
            if size > most:
                raise HTTPException(413, _too_large(most))
            if not is_upload:
                parts.append(part)
                if not message.get("more_body") and nesting(b"".join(parts)) > MOST_NESTING:
                    raise HTTPException(422, f"The body nests over {MOST_NESTING} levels deep.")
            return message

        return await self.app(scope, bounded_receive, send)


def _too_large(most: int) -> str:
    return (
        f"The request is over the limit of {most:,} bytes. Send fewer rows; "
        f"a table of up to {MAX_FILE_BYTES // 10**6} MB can be uploaded as a file."
    )
