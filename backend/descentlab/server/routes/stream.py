"""The WebSocket that follows a job."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from descentlab.jobs.errors import StatusRefusal
from descentlab.jobs.run_driver import RunDriver
from descentlab.jobs.stream import RunWatch, StudyWatch, Watch
from descentlab.jobs.worker.runs import FrameFormat
from descentlab.server.dependencies import CurrentCaller, CurrentLab
from descentlab.server.responses import close_refused
from descentlab.spec.base import Spec

router = APIRouter(prefix="/api/jobs")

_STALLED_SECONDS = 60


class _Options(Spec):
    """The one message that a reader may send."""

    units: bool


@router.websocket("/{job_id}/stream")
async def stream(
    socket: WebSocket,
    job_id: str,
    lab: CurrentLab,
    caller: CurrentCaller,
    since: Annotated[int, Query(ge=0, le=2**31)] = 0,
    units: bool = False,
    format: Literal["json", "binary"] = "binary",
) -> None:
    async def send(message: str | bytes) -> None:
        try:
            # A reader that has stopped for good must not keep its scratch job training.
            async with asyncio.timeout(_STALLED_SECONDS):
                await socket.send({"type": "websocket.send", _kind(message): message})
        except (RuntimeError, TimeoutError):  # the former once uvicorn has closed the socket
            raise WebSocketDisconnect from None

    await socket.accept()
    try:
        driver = await lab.open(caller, job_id)
        watch: Watch
        if isinstance(driver, RunDriver):
            watch = RunWatch(driver, caller, send, since, FrameFormat(format == "binary", units))
        else:
            watch = StudyWatch(driver, caller, send, since)
        async with asyncio.TaskGroup() as group:
            group.create_task(watch.run())
            group.create_task(_listen(socket, watch))
            group.create_task(socket.app.state.access.outlast(caller))
    except* (WebSocketDisconnect, OSError):
        pass
    except* StatusRefusal as refusals:
        refusal = refusals.exceptions[0]
        assert isinstance(refusal, StatusRefusal)
        await close_refused(socket, refusal)


def _kind(message: str | bytes) -> str:
    return "text" if isinstance(message, str) else "bytes"


async def _listen(socket: WebSocket, watch: Watch) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        with suppress(ValidationError):
            watch.show_units(_Options.model_validate_json(message.get("text") or "").units)
    raise WebSocketDisconnect
