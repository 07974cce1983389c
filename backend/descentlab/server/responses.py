"""JSON answers, and refusals as JSON."""

import json
from contextlib import suppress
from typing import Any

from fastapi import Request, Response, WebSocket, WebSocketDisconnect
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from descentlab.jobs.errors import StatusRefusal, Unauthenticated
from descentlab.spec.refusal import Refusal
from descentlab.wire import to_json

_CLOSE_CODE_BASE = 4000
_MOST_REASON_BYTES = 123
_REQUEST_PARTS = ("body", "query", "path")
_NOT_MARKED_AS_JSON = "Send the body with `Content-Type: application/json`, as `curl --json` does."


class Json(JSONResponse):
    """May hold arrays. A number that is not finite is sent as null."""

    def render(self, content: Any) -> bytes:
        return to_json(content)


class Refused(BaseModel):
    """Why a request was refused, and the way out."""

    detail: str = Field(description="The field and the message together.")
    field: str | None = Field(description="The dotted path of the setting at fault, if one is.")
    message: str


def refusal_response(refusal: Refusal, status: int | None = None) -> Response:
    body = {"detail": str(refusal), "field": refusal.field, "message": refusal.message}
    return Response(
        json.dumps(body),  # a message may quote input that is not valid Unicode
        status or (refusal.status if isinstance(refusal, StatusRefusal) else 422),
        {"WWW-Authenticate": "Bearer"} if isinstance(refusal, Unauthenticated) else None,
        media_type=Json.media_type,
    )


async def refuse(_: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return refusal_response(error)
        case RequestValidationError():
            first = error.errors()[0]
            if first["type"] == "json_invalid":
                return refusal_response(Refusal("The body is not valid JSON."))
            if isinstance(first["input"], bytes):
                return refusal_response(Refusal(_NOT_MARKED_AS_JSON))
            path = first["loc"][1:] if first["loc"][0] in _REQUEST_PARTS else first["loc"]
            return refusal_response(Refusal.from_validation([{**first, "loc": path or ["body"]}]))
        case HTTPException():
            response = refusal_response(Refusal(error.detail), error.status_code)
            response.headers.update(error.headers or {})
            return response
        case _:
            return refusal_response(Refusal("The request was cut short."), 400)


async def close_refused(socket: WebSocket, refusal: StatusRefusal) -> None:
    """Close an accepted socket with 4000 plus the status: a browser cannot read a handshake's."""
    with suppress(WebSocketDisconnect, RuntimeError):  # the reader may have left already
        await socket.close(_CLOSE_CODE_BASE + refusal.status, refusal.message[:_MOST_REASON_BYTES])
