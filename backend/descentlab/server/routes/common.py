"""What routes ask for, and what they give: JSON answers, and refusals as JSON."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from descentlab.jobs.driver import Driver
from descentlab.jobs.job import Caller
from descentlab.jobs.lab import Lab
from descentlab.jobs.run_driver import RunDriver, as_run
from descentlab.spec.refusal import Refusal, StatusRefusal, Unauthenticated
from descentlab.wire import to_json

_CLOSE_CODE_BASE = 4000
_LONGEST_STEM = 60
_MOST_REASON_BYTES = 123
_REQUEST_PARTS = ("body", "query", "path")
_NOT_MARKED_AS_JSON = "Send the body with `Content-Type: application/json`, as `curl --json` does."

# All are `async` and flat: FastAPI would send a plain function to a thread, and each level of
# nesting costs as much as a small call does.


async def _lab(connection: HTTPConnection) -> Lab:
    lab: Lab = connection.app.state.lab
    return lab


async def _caller(connection: HTTPConnection) -> Caller:
    caller: Caller = connection.scope["caller"]
    return caller


async def _readable_driver(connection: HTTPConnection, job_id: str) -> Driver:
    lab = await _lab(connection)
    return await lab.open(await _caller(connection), job_id)


async def _readable_run(connection: HTTPConnection, job_id: str) -> RunDriver:
    return as_run(await _readable_driver(connection, job_id))


async def _owned_driver(connection: HTTPConnection, job_id: str) -> Driver:
    lab = await _lab(connection)
    return await lab.open(await _caller(connection), job_id, change=True)


CurrentLab = Annotated[Lab, Depends(_lab)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
ReadableDriver = Annotated[Driver, Depends(_readable_driver)]
ReadableRun = Annotated[RunDriver, Depends(_readable_run)]
OwnedDriver = Annotated[Driver, Depends(_owned_driver)]


def spec_body(model: str, example: dict[str, Any]) -> dict[str, Any]:
    """A large spec is parsed in a worker, so its route takes bytes and declares the body itself."""
    content = {"schema": {"$ref": f"#/components/schemas/{model}"}, "example": example}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def attachment(name: str, fallback: str, ending: str) -> dict[str, str]:
    """The header of a download that is called after the words in a user's `name`."""
    stem = "-".join(re.findall(r"[^\W_]+", name))[:_LONGEST_STEM] or fallback
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(f'{stem}-{ending}')}"}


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
