"""Bounds on request bodies, enforced before anything parses them."""

import re

import numpy as np
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from descentlab.data.tables.limits import MAX_FILE_BYTES
from descentlab.jobs.people import MB
from descentlab.server.responses import refusal_response
from descentlab.spec.refusal import Refusal

MOST_JSON_BYTES = 32 * MB
MOST_UPLOAD_BYTES = MAX_FILE_BYTES + MB  # with room for the form around the file
MOST_ANONYMOUS_BYTES = 4096
MOST_NESTING = 32

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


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
        is_upload = scope["path"] == "/api/datasets"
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
