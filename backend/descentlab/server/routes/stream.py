"""The WebSocket that follows a job."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from descentlab.jobs.errors import OverLimit, StatusRefusal
from descentlab.jobs.orders import View
from descentlab.jobs.run_driver import RunDriver
from descentlab.jobs.watch import RunWatch, StudyWatch, Watch
from descentlab.server.dependencies import CurrentCaller, CurrentLab
from descentlab.spec.base import Spec

router = APIRouter(prefix="/api/jobs")

_CLOSE_CODE_BASE = 4000  # plus the HTTP status
_MOST_REASON_BYTES = 123
_open_streams: Counter[str] = Counter()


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
        await socket.send({"type": "websocket.send", _kind(message): message})

    # Accept first: a browser can read a close code, but not why a handshake failed.
    await socket.accept()
    _open_streams[caller.id] += 1
    try:
        if _open_streams[caller.id] > caller.limits.streams:
            raise OverLimit(f"You can follow {caller.limits.streams} jobs at once. Close a tab.")
        driver = await lab.open(caller, job_id)
        watch: Watch
        if isinstance(driver, RunDriver):
            watch = RunWatch(driver, caller, send, since, View(format == "binary", units))
        else:
            watch = StudyWatch(driver, caller, send, since)
        async with asyncio.TaskGroup() as group:
            group.create_task(watch.run())
            group.create_task(_listen(socket, watch))
    except* (WebSocketDisconnect, OSError):
        pass
    except* StatusRefusal as refusals:
        refusal = refusals.exceptions[0]
        assert isinstance(refusal, StatusRefusal)
        with suppress(WebSocketDisconnect, RuntimeError):  # the reader may have left already
            await socket.close(
                _CLOSE_CODE_BASE + refusal.status, refusal.message[:_MOST_REASON_BYTES]
            )
    finally:
        _open_streams[caller.id] -= 1


def _kind(message: str | bytes) -> str:
    return "text" if isinstance(message, str) else "bytes"


async def _listen(socket: WebSocket, watch: Watch) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        with suppress(ValidationError):
            watch.show_units(_Options.model_validate_json(message.get("text") or "").units)
    raise WebSocketDisconnect
