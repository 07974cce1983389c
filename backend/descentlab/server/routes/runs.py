"""Look at a training run, at any of its epochs: its model, its data, and the views inside it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any, BinaryIO, Literal

from fastapi import APIRouter, Depends, Query, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import Field

from descentlab.experiments.fitted import Predictions
from descentlab.experiments.run import Run
from descentlab.experiments.views import lessons, model
from descentlab.experiments.views.frames import Frame, Points
from descentlab.experiments.views.health import Health, health
from descentlab.experiments.views.inspection import Inspection, PathSum, inspection, path_sum
from descentlab.experiments.views.space import BentSpace, bent_space
from descentlab.exports.predictions import write_predictions
from descentlab.jobs.job import MB
from descentlab.jobs.store.runs import Origin
from descentlab.jobs.worker.runs import FrameFormat
from descentlab.server.routes.common import CurrentCaller, CurrentLab, Json, ReadableRun, attachment
from descentlab.server.routes.data import received, sent
from descentlab.spec.base import MAX_MAGNITUDE, MAX_ROWS, Spec
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Conflict
from descentlab.wire import Answer, Integers

router = APIRouter(prefix="/api/jobs/{job_id}")
views = APIRouter(prefix="/api/jobs/{job_id}/views", tags=["views"])

_MOST_LIVE_PREDICTIONS = 1_000
_BINARY = "application/octet-stream"

_View = Callable[[Callable[[Run], object]], Awaitable[Json]]
Epoch = Annotated[int | None, Query(ge=0, description="0 is the start; by default the latest.")]
KeptEpoch = Annotated[
    int | None,
    Query(ge=0, description="0 is the start. By default, the kept model: the best or the latest."),
]
Index = Annotated[
    int | None,
    Query(ge=0, le=MAX_ROWS, description="A row's `index` in the run's points; or else the first."),
]
Coordinate = Annotated[float, Query(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE, allow_inf_nan=False)]


class Rows(Spec):
    """Rows to predict."""

    x: list[Any] = Field(min_length=1, description="Raw rows, as lists or by column name.")


class SplitRows(Answer):
    train: Integers
    validation: Integers
    test: Integers


async def _viewer(run: ReadableRun, caller: CurrentCaller, epoch: Epoch = None) -> _View:
    async def view(function: Callable[[Run], object]) -> Json:
        return Json(await run.view(caller, epoch, function, heavy=run.job.large))

    return view


Viewer = Annotated[_View, Depends(_viewer)]


@router.get("/weights", tags=["runs"], response_model=model.RunWeights)
async def get_weights(run: ReadableRun, caller: CurrentCaller, epoch: KeptEpoch = None) -> Json:
    """Each layer's parameters."""
    return Json(await run.view(caller, epoch, partial(model.weights, kept=epoch is None)))


@router.get(
    "/frames/{epoch}",
    tags=["runs"],
    response_model=Frame,
    responses={200: {"content": {_BINARY: {}}}},
)
async def get_frame(
    run: ReadableRun,
    caller: CurrentCaller,
    epoch: Annotated[int, Field(ge=0)] | Literal["kept"],
    units: Annotated[bool, Query(description="Add each unit's heatmap.")] = False,
    format: Literal["json", "binary"] = "json",
) -> Response:
    """The frame of any past epoch, as the stream would have sent it, or of the `kept` model."""
    form = FrameFormat(binary=format == "binary", units=units)
    frame = await run.frame(caller, None if epoch == "kept" else epoch, form)
    return Response(frame, media_type=_BINARY if form.binary else Json.media_type)


@router.get("/points", tags=["runs"], response_model=Points)
async def get_points(run: ReadableRun, caller: CurrentCaller) -> Json:
    """The run's data, for drawing."""
    return Json(await run.view(caller, None, model.points))


@router.get("/split", tags=["runs"], response_model=SplitRows)
async def get_split(run: ReadableRun) -> Json:
    """Which of the source's rows, counted from 0, are in each part."""
    origin = await run.journal.document("origin")
    if origin is None:
        raise Conflict("The run has not started yet. Ask again in a moment.")
    return Json(Origin.unpack(origin).split)


@router.post("/predict", tags=["runs"], response_model=Predictions)
async def predict(
    rows: Rows, run: ReadableRun, caller: CurrentCaller, epoch: KeptEpoch = None
) -> Json:
    """What the model makes of raw rows."""
    function = partial(model.predict, kept=epoch is None, rows=rows.x)
    return Json(await run.view(caller, epoch, function, heavy=len(rows.x) > _MOST_LIVE_PREDICTIONS))


@router.post(
    "/predict/file",
    tags=["runs"],
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}}},
)
async def predict_file(
    file: UploadFile,
    run: ReadableRun,
    lab: CurrentLab,
    caller: CurrentCaller,
    epoch: KeptEpoch = None,
) -> Response:
    """A table file as CSV, with each row's prediction and, for classes, their probabilities."""
    reading = Reading()
    if dataset := run.job.dataset:
        reading = (await asyncio.to_thread(lab.library.tables.info, dataset)).given
    async with received(lab, caller, sent(original=file)) as source:
        out = source.with_name("predictions")
        write = partial(
            write_predictions, kept=epoch is None, source=source, reading=reading, out=out
        )
        await run.view(caller, epoch, write, heavy=True)
        answer = out.open("rb")  # which outlasts its folder
    headers = attachment(PurePath(file.filename or "").stem, "rows", "predictions.csv")
    return StreamingResponse(_chunks(answer), headers=headers, media_type="text/csv")


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(MB):
            yield chunk


@router.get("/kernel", tags=["tangent kernel"], response_model=model.RunKernel)
async def get_kernel(run: ReadableRun, caller: CurrentCaller, epoch: Epoch = None) -> Json:
    """A run's tangent kernel of the last layer's z, on its training rows."""
    return Json(await run.view(caller, epoch, model.run_kernel, heavy=True))


@router.get("/digits", tags=["digits"], response_model=model.Digits)
async def get_digits(run: ReadableRun, caller: CurrentCaller) -> Json:
    """An MNIST run's first layer as pictures, and its mistakes."""
    return Json(await run.view(caller, None, model.digit_views))


@views.get("/space", response_model=BentSpace)
async def get_space(view: Viewer) -> Json:
    """The training points and a grid, carried through each hidden layer and laid on a plane."""
    return await view(bent_space)


@views.get("/inspection", response_model=Inspection)
async def get_inspection(view: Viewer, index: Index = None) -> Json:
    """One row's z, a, δ and ∂C/∂W in each layer, with their equations in MathML."""
    return await view(partial(inspection, index=index))


@views.get("/health", response_model=Health)
async def get_health(view: Viewer) -> Json:
    """Each layer's histograms and gradient norm, and any diagnosis with a change to try."""
    return await view(health)


@views.get("/paths", response_model=PathSum)
async def get_paths(view: Viewer, index: Index = None) -> Json:
    """The first weight's derivative for one row, as a sum over a small network's paths."""
    return await view(partial(path_sum, index=index))


@views.get("/cost-surface", response_model=lessons.CostSurface)
async def get_cost_surface(view: Viewer) -> Json:
    """The cost of a straight-line fit, over its weight and its bias."""
    return await view(lessons.cost_surface)


@views.get("/descent-path", response_model=lessons.DescentPath)
async def get_descent_path(view: Viewer) -> Json:
    """A straight-line fit's weight and bias after each step so far."""
    return await view(lessons.descent_path)


@views.get("/outputs", response_model=lessons.OutputsAt)
async def get_outputs(view: Viewer, x1: Coordinate = 0, x2: Coordinate = 0) -> Json:
    """The output layer's z and a at one place on the plane."""
    return await view(partial(lessons.outputs_at, x1=x1, x2=x2))


@views.get("/cost-hill", response_model=lessons.CostHill)
async def get_cost_hill(view: Viewer) -> Json:
    """A two-class cost against the margin, and where the training rows stand on it."""
    return await view(lessons.cost_hill)


@views.get("/ensemble", response_model=lessons.Ensemble)
async def get_ensemble(view: Viewer) -> Json:
    """The thinned networks of dropout on one input, their average, and the whole network."""
    return await view(lessons.ensemble)
