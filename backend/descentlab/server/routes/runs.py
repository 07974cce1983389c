"""Look at a training run, at any of its epochs."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import Field

from descentlab.experiments.views import model
from descentlab.experiments.views.frames import points
from descentlab.experiments.views.model import weights
from descentlab.jobs.errors import Conflict
from descentlab.jobs.store.runs import Origin
from descentlab.jobs.worker.runs import FrameFormat
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob
from descentlab.server.responses import Json
from descentlab.spec.base import Spec

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["runs"])

_MOST_LIVE_PREDICTIONS = 1_000

KeptEpoch = Annotated[
    int | None,
    Query(ge=0, description="0 is the start. By default, the kept model: the best or the latest."),
]


class Rows(Spec):
    """Rows to predict."""

    x: list[Any] = Field(min_length=1, description="Raw rows, as lists or by column name.")


@router.get("/weights")
async def get_weights(
    job: ReadableJob, lab: CurrentLab, caller: CurrentCaller, epoch: KeptEpoch = None
) -> Json:
    """Each layer's `weight` (outputs × inputs) and `bias`, and any `gain` and `shift`."""
    return Json(await lab.on_run(job, caller, epoch, weights, epoch is None))


@router.get("/frames/{epoch}")
async def get_frame(
    job: ReadableJob,
    lab: CurrentLab,
    caller: CurrentCaller,
    epoch: Annotated[int, Path(ge=0)],
    units: Annotated[bool, Query(description="Add each unit's heatmap.")] = False,
    format: Literal["json", "binary"] = "json",
) -> Response:
    """The frame of any past epoch, as the stream would have sent it."""
    view = FrameFormat(binary=format == "binary", units=units)
    frame = await (await lab.run_driver(job)).frame(caller, epoch, view)
    return Response(
        frame, media_type="application/octet-stream" if view.binary else Json.media_type
    )


@router.get("/points")
async def get_points(job: ReadableJob, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """The run's data in the user's units, for drawing."""
    return Json(await lab.on_run(job, caller, None, points))


@router.get("/split")
async def get_split(job: ReadableJob, lab: CurrentLab) -> Json:
    """Which of the source's rows, counted from 0, are for `train`, `validation` and `test`."""
    origin = await (await lab.run_driver(job)).journal.document("origin")
    if origin is None:
        raise Conflict("The run has not started yet. Ask again in a moment.")
    return Json(Origin.unpack(origin).split)


@router.post("/predict")
async def predict(
    rows: Rows, job: ReadableJob, lab: CurrentLab, caller: CurrentCaller, epoch: KeptEpoch = None
) -> Json:
    """Labels, or numbers in the user's own units, for raw rows."""
    heavy = len(rows.x) > _MOST_LIVE_PREDICTIONS
    return Json(
        await lab.on_run(job, caller, epoch, model.predict, epoch is None, rows.x, heavy=heavy)
    )
