"""Create, list, control, follow, export and delete jobs of every kind."""

import asyncio
from contextlib import suppress
from functools import reduce
from operator import or_
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response, WebSocket, WebSocketDisconnect
from pydantic import Field, ValidationError, model_validator

from descentlab.experiments.kinds import KINDS, Export
from descentlab.experiments.measures import Scores
from descentlab.experiments.reports import Stamp, Status
from descentlab.jobs.job import JobView
from descentlab.jobs.plans import LABELS, Edit
from descentlab.jobs.run_driver import RunDriver, as_run
from descentlab.jobs.stream import RunWatch, StudyWatch, Watch
from descentlab.jobs.worker.runs import FrameFormat
from descentlab.server.routes.common import (
    CurrentCaller,
    CurrentLab,
    Json,
    OwnedDriver,
    ReadableDriver,
    attachment,
    close_refused,
    spec_body,
)
from descentlab.spec.base import MAX_CHANGES, MAX_EPOCHS, Spec
from descentlab.spec.job import Kind
from descentlab.spec.model import WeightEdit
from descentlab.spec.refusal import StatusRefusal
from descentlab.wire import Answer, Vector

router = APIRouter(prefix="/api/jobs", tags=["jobs"])
exports = APIRouter(prefix="/api/jobs/{job_id}", tags=["exports"])

_MOST_SETTINGS = 100
_STALLED_SECONDS = 60
_EXAMPLE = {"kind": "train", "data": {"source": "moons"}, "training": {"epochs": 100}}
_SPEC_BODY = spec_body("JobSpec", _EXAMPLE)
_MEDIA_TYPES = {
    ".json": "application/json",
    ".csv": "text/csv",
    ".py": "text/x-python",
    ".safetensors": "application/octet-stream",
}


class JobPage(Answer):
    """Jobs, newest first. Their specs leave out inline points, weights and changes."""

    jobs: list[JobView]
    total: int


class Unstarted(Stamp):
    """The result of a run that has scored no epoch of its own yet."""

    metrics: Scores
    history: dict[str, Vector]


_ANY_RESULT = reduce(or_, [*(kind.report for kind in KINDS.values()), Unstarted])


class _Edits(Spec):
    name: str | None = None
    pace: float | None = Field(None, description="Epochs a second; null is full speed.")
    scratch: bool = Field(False, description="False keeps a scratch job for good.")
    set: dict[str, Any] = Field(
        {}, max_length=_MOST_SETTINGS, description="Settings by dotted path, such as `training.l2`."
    )
    weights: list[WeightEdit] = Field([], max_length=MAX_CHANGES)

    @model_validator(mode="before")
    @classmethod
    def _gather_settings(cls, body: Any) -> Any:
        """A setting may also stand at the top, dotted or nested as it is in a spec."""
        if not isinstance(body, dict) or not isinstance(body.get("set", {}), dict):
            return body
        rest = {key: value for key, value in body.items() if "." not in key}
        settings = {key: value for key, value in body.items() if "." in key}
        if isinstance(rest.get("training"), dict):
            settings |= {f"training.{key}": value for key, value in rest.pop("training").items()}
        return rest | {"set": body.get("set", {}) | settings}

    @property
    def labels(self) -> dict[str, Any]:
        given = self.set | {name: getattr(self, name) for name in self.model_fields_set}
        return {name: given[name] for name in LABELS if name in given}

    @property
    def settings(self) -> dict[str, Any]:
        return {path: value for path, value in self.set.items() if path not in LABELS}


class JobChange(_Edits):
    """What to change. Whatever is left out stays as it is."""

    shared: bool = Field(False, description="Let the whole class watch the job.")


class Fork(_Edits):
    """Where a new run leaves its parent, and how it differs from there on."""

    epoch: int | None = Field(None, ge=0, le=MAX_EPOCHS, description="By default, the latest.")
    start_paused: bool = False


_PLAIN_FORK = Fork()


@router.post("", status_code=201, response_model=JobView, openapi_extra=_SPEC_BODY)
async def create_job(request: Request, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """Check a spec and start it."""
    return Json((await lab.submit(caller, await request.body())).view(caller), 201)


@router.get("", response_model=JobPage)
async def list_jobs(
    lab: CurrentLab,
    caller: CurrentCaller,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
    kind: Kind | None = None,
    status: Status | None = None,
    scratch: bool | None = None,
    shared: bool | None = None,
    everyone: Annotated[bool, Query(description="For the owner: the class's jobs too.")] = False,
) -> Json:
    """The caller's jobs and shared ones, newest first."""
    person = None if everyone and caller.is_owner else caller.id
    filters = {"kind": kind, "status": status, "scratch": scratch, "shared": shared}
    jobs, total = await lab.page(person, filters, limit, offset)
    return Json({"jobs": [job.view(caller, outline=True) for job in jobs], "total": total})


@router.get("/{job_id}", response_model=JobView)
async def get_job(
    job_id: str,
    lab: CurrentLab,
    caller: CurrentCaller,
    wait: Annotated[
        float, Query(ge=0, le=60, description="Seconds to wait for it to end or pause.")
    ] = 0,
) -> Json:
    """One job, with its whole spec."""
    driver = await lab.open(caller, job_id)
    if wait:
        await driver.settled(wait)
        await lab.open(caller, job_id)  # it may have been deleted, or be no longer shared
    return Json(driver.job.view(caller))


@router.patch("/{job_id}", response_model=JobView)
async def change_job(
    change: JobChange, driver: OwnedDriver, lab: CurrentLab, caller: CurrentCaller
) -> Json:
    """Rename, keep, share or pace a job, or change a run's live settings and weights.

    Settings and weights go into the spec's `changes`, with the run's present epoch. A run that is
    done takes them only together with a larger `training.epochs`, and is then paused.
    """
    if change.settings or change.weights:
        await as_run(driver).amend(caller, change.settings | change.labels, change.weights)
    elif change.labels:
        await lab.relabel(driver, change.labels)
    if "shared" in change.model_fields_set:
        await driver.update(shared=change.shared)
    return Json(driver.job.view(caller))


@router.delete("/{job_id}", status_code=204)
async def delete_job(driver: OwnedDriver) -> None:
    """Stop a job and remove all that it stored."""
    await driver.delete()


@router.post("/{job_id}/pause", response_model=JobView)
async def pause_job(driver: OwnedDriver, caller: CurrentCaller) -> Json:
    """Free the job's cores. A job that has ended is left as it is."""
    await driver.pause()
    return Json(driver.job.view(caller))


@router.post("/{job_id}/resume", response_model=JobView)
async def resume_job(driver: OwnedDriver, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """Go on with a paused, cancelled or failed job. No finished work is repeated."""
    await lab.resume(driver)
    return Json(driver.job.view(caller))


@router.post("/{job_id}/step", response_model=JobView)
async def step_job(
    driver: OwnedDriver, caller: CurrentCaller, epochs: Annotated[int, Query(ge=1, le=1000)] = 1
) -> Json:
    """Train a run for one more epoch, or a few, and leave it paused."""
    await as_run(driver).step(epochs)
    return Json(driver.job.view(caller))


@router.post("/{job_id}/cancel", response_model=JobView)
async def cancel_job(driver: OwnedDriver, caller: CurrentCaller) -> Json:
    """End a job, and keep what it has computed."""
    await driver.cancel()
    return Json(driver.job.view(caller))


@router.post("/{job_id}/fork", status_code=201, response_model=JobView)
async def fork_job(
    driver: ReadableDriver, lab: CurrentLab, caller: CurrentCaller, fork: Fork = _PLAIN_FORK
) -> Json:
    """A new run with this one's first `epoch` epochs. At 0 any setting may differ."""
    settings = {"start_paused": False} | fork.settings | fork.labels
    epoch = driver.job.epoch if fork.epoch is None else fork.epoch
    edit = Edit(epoch, settings, fork.weights, fork=True)
    return Json((await lab.fork(caller, as_run(driver), edit)).view(caller), 201)


@router.get("/{job_id}/result", response_model=_ANY_RESULT)
async def get_result(driver: ReadableDriver, caller: CurrentCaller) -> Json:
    """A run's history and metrics, or a study's cells and summaries; partial until it ends."""
    return Json(await driver.result(caller))


class _StreamOptions(Spec):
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
        form = "text" if isinstance(message, str) else "bytes"
        try:
            # A reader that has stopped for good must not keep its scratch job training.
            async with asyncio.timeout(_STALLED_SECONDS):
                await socket.send({"type": "websocket.send", form: message})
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


async def _listen(socket: WebSocket, watch: Watch) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        with suppress(ValidationError):
            watch.show_units(_StreamOptions.model_validate_json(message.get("text") or "").units)
    raise WebSocketDisconnect


@exports.get(
    "/export/{file}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
async def export_job(file: Export, driver: ReadableDriver, caller: CurrentCaller) -> Response:
    """The job so far, as a file.

    Every job has `spec.json`, and `result.safetensors` and `result.json`, which `descentlab.load`
    opens. A run adds `history.csv` and `predict.py`, a stand-alone NumPy script. A study adds
    `cells.csv`, and a sweep `curves.csv` and `curves.json`.
    """
    return Response(
        await driver.export(caller, file),
        media_type=_MEDIA_TYPES[PurePath(file).suffix],
        headers=attachment(driver.job.name or "", driver.job.id, file),
    )
