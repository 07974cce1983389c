"""A sweep's cost before it starts, and the parts of it that its result leaves out."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from descentlab.experiments.sweep import study as views
from descentlab.experiments.sweep.series import arrange
from descentlab.experiments.sweep.summary import curve
from descentlab.jobs.errors import Conflict
from descentlab.jobs.job import Job
from descentlab.jobs.plans import Proposal
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob
from descentlab.server.responses import Json
from descentlab.spec.limits import MAX_EPOCHS
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import MAX_CELLS, SweepSpec

router = APIRouter(prefix="/api", tags=["sweeps"])

Offset = Annotated[int, Query(ge=0, le=MAX_CELLS)]
Limit = Annotated[int, Query(ge=1, le=200)]

_SWEEP = {"schema": {"$ref": "#/components/schemas/SweepSpec"}, "example": {"kind": "sweep"}}
_SWEEP_BODY = {"requestBody": {"required": True, "content": {"application/json": _SWEEP}}}


def _sweep(job: Job) -> SweepSpec:
    spec = job.spec
    if not isinstance(spec, SweepSpec):
        raise Conflict(f"This is for sweeps, and the job's kind is {job.kind}.")
    return spec


@router.post("/estimate", openapi_extra=_SWEEP_BODY)
async def estimate(request: Request, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """Check a sweep without starting it: its `cells`, and its `seconds` on idle `workers`."""
    plan, _ = await lab.services.check(caller, Proposal(await request.body()))
    if plan.kind != "sweep":
        raise Refusal("Only a sweep has an estimate.", "kind")
    cores = await lab.services.cells.count_cores()
    return Json(await lab.in_background(caller, views.forecast, plan.spec_json, cores))


@router.get("/jobs/{job_id}/curves")
async def get_curves(
    job: ReadableJob, lab: CurrentLab, offset: Offset = 0, limit: Limit = 50
) -> Json:
    """The scores by epoch of the finished cells among indices `offset` to `offset + limit - 1`."""
    total = _sweep(job).cell_count
    cells = await lab.cells(job, range(total)[offset : offset + limit])
    return Json({"curves": [curve(cell) for cell in cells], "total": total})


@router.get("/jobs/{job_id}/summaries")
async def get_summaries(
    job: ReadableJob,
    lab: CurrentLab,
    caller: CurrentCaller,
    along: Annotated[str, Query(description="One of the axes, or `epochs`.")],
    offset: Offset = 0,
    limit: Limit = 50,
    step: Annotated[int, Query(ge=1, le=MAX_CELLS, description="2 is every other curve.")] = 1,
) -> Json:
    """Bands and verdicts as in the result, along another axis: a page of `curve_count` curves."""
    spec = _sweep(job).with_settings({"along": along})
    wanted = slice(offset, offset + limit * step, step)
    points = {point for series in arrange(spec, [], wanted) for point in series.points}
    indices = [index for point in points for index in range(point, job.length, spec.point_count)]
    cells = await lab.cells(job, indices)
    return Json(await lab.in_background(caller, views.summaries, spec, cells, wanted))


@router.get("/jobs/{job_id}/cells/{index}/spec")
async def get_cell_spec(
    job: ReadableJob,
    lab: CurrentLab,
    caller: CurrentCaller,
    index: int,
    epoch: Annotated[int | None, Query(ge=0, le=MAX_EPOCHS, description="Stop here.")] = None,
) -> Response:
    """The `train` spec that ends with a cell's very model. Submit it to see or use that model."""
    text = await lab.in_background(caller, views.cell_spec, _sweep(job), index, epoch)
    return Response(text, media_type=Json.media_type)
