"""A sweep's cost before it starts, and the parts of a study that its result leaves out."""

from functools import partial
from typing import Annotated

import orjson
from fastapi import APIRouter, Query, Request, Response

from descentlab.experiments.ntk.cell import Picture
from descentlab.experiments.ntk.study import NtkStudy, Similarity
from descentlab.experiments.ntk.summary import NtkCell
from descentlab.experiments.sweep.study import Forecast
from descentlab.experiments.sweep.summary import CellHistory, Curves, cell_history
from descentlab.experiments.views.frames import Points
from descentlab.jobs.job import Job
from descentlab.jobs.plans import Proposal
from descentlab.jobs.study_driver import as_study
from descentlab.jobs.worker import tasks
from descentlab.server.routes.common import (
    CurrentCaller,
    CurrentLab,
    Json,
    ReadableDriver,
    spec_body,
)
from descentlab.spec.base import MAX_EPOCHS, Number
from descentlab.spec.refusal import Conflict, NotFound, Refusal
from descentlab.spec.sweep import MAX_CELLS
from descentlab.wire import Answer

sweeps = APIRouter(prefix="/api", tags=["sweeps"])
comparisons = APIRouter(prefix="/api/jobs/{job_id}/comparison", tags=["tangent kernel"])

Offset = Annotated[int, Query(ge=0, le=MAX_CELLS)]
Limit = Annotated[int, Query(ge=1, le=200)]
Width = Annotated[int, Query(description="One of the job's `widths`.")]

_SWEEP_BODY = spec_body("SweepSpec", {"kind": "sweep"})
_A_RUN = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/TrainSpec"}}}}


class CellHistories(Answer):
    curves: list[CellHistory]
    total: int


class CellPicture(Picture):
    cell: NtkCell


def _position(job: Job, width: int) -> int:
    widths: list[int] = orjson.loads(job.outline_json)["widths"]
    if width not in widths:
        raise NotFound(f"Choose one of this job's widths: {widths}.", "width")
    return widths.index(width)


@sweeps.post("/estimate", response_model=Forecast, openapi_extra=_SWEEP_BODY)
async def estimate(request: Request, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """Check a sweep without starting it, and say how long it would take."""
    plan, _ = await lab.services.check(caller, Proposal(await request.body()))
    if plan.kind != "sweep":
        raise Refusal("Only a sweep has an estimate.", "kind")
    cores, pool = await lab.services.count_cores(), lab.services.workers.tasks
    return Json(await pool.call(caller.id, tasks.forecast, plan.spec_json, cores))


@sweeps.get("/jobs/{job_id}/curves", response_model=CellHistories)
async def get_curves(driver: ReadableDriver, offset: Offset = 0, limit: Limit = 50) -> Json:
    """The scores by epoch of the finished cells among indices `offset` to `offset + limit - 1`."""
    total = driver.job.length
    cells = await as_study(driver, "sweep").cells(range(total)[offset : offset + limit])
    return Json(CellHistories(curves=list(map(cell_history, cells)), total=total))


@sweeps.get("/jobs/{job_id}/summaries", response_model=Curves)
async def get_summaries(
    driver: ReadableDriver,
    caller: CurrentCaller,
    along: Annotated[str, Query(description="One of the axes, or `epochs`.")],
    offset: Offset = 0,
    limit: Limit = 50,
    step: Annotated[int, Query(ge=1, le=MAX_CELLS, description="2 is every other curve.")] = 1,
) -> Json:
    """Bands and verdicts as in the result, along another axis: a page of `curve_count` curves."""
    pool = as_study(driver, "sweep").services.workers.tasks
    wanted = slice(offset, offset + limit * step, step)
    return Json(await pool.call(caller.id, tasks.curves_along, driver.job.id, along, wanted))


@sweeps.get("/jobs/{job_id}/cells/{index}/spec", responses={200: _A_RUN})
async def get_cell_spec(
    driver: ReadableDriver,
    caller: CurrentCaller,
    index: int,
    epoch: Annotated[int | None, Query(ge=0, le=MAX_EPOCHS, description="Stop here.")] = None,
) -> Response:
    """The `train` spec that ends with a cell's very model. Submit it to see or use that model."""
    sweep = as_study(driver, "sweep")
    text = await sweep.view(caller, partial(tasks.cell_spec, index=index, epoch=epoch))
    return Response(text, media_type=Json.media_type)


@comparisons.get("", response_model=CellPicture)
async def get_comparison(driver: ReadableDriver, width: Width) -> Json:
    """A width's first trial as it trains: the three fits, the kernels and their spectra."""
    cells = await as_study(driver, "ntk").cells([_position(driver.job, width)])
    if not cells:
        raise Conflict("That width's first trial has not finished. Ask again once it has.", "width")
    return Json({"cell": cells[0].record, **cells[0].arrays})


@comparisons.get("/points", response_model=Points)
async def get_comparison_points(driver: ReadableDriver, caller: CurrentCaller) -> Json:
    """The comparison's data in the user's units, for drawing."""
    return Json(await as_study(driver, "ntk").view(caller, NtkStudy.points))


@comparisons.get("/similarity", response_model=Similarity)
async def get_similarity(
    driver: ReadableDriver,
    caller: CurrentCaller,
    width: Width,
    x: Annotated[list[Number], Query(max_length=2, description="A point: one x for each input.")],
) -> Json:
    """K(x, ·) on the grid of the fits."""
    comparison = as_study(driver, "ntk")
    _position(driver.job, width)
    return Json(await comparison.view(caller, partial(NtkStudy.similarity, width=width, point=x)))
