"""Tangent kernels: that of a training run, and the pictures of a comparison."""

from typing import Annotated

from fastapi import APIRouter, Query

from descentlab.experiments.ntk.study import points, similarity
from descentlab.experiments.views.model import run_kernel
from descentlab.jobs.errors import Conflict, NotFound
from descentlab.jobs.job import Job
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob
from descentlab.server.responses import Json
from descentlab.spec.base import Number
from descentlab.spec.ntk import NtkSpec

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["tangent kernel"])


Width = Annotated[int, Query(description="One of the job's `widths`.")]


def _comparison(job: Job, width: int | None = None) -> NtkSpec:
    spec = job.spec
    if not isinstance(spec, NtkSpec):
        raise Conflict(f"This is a {job.kind} job. Only an ntk job has a comparison.")
    if width is not None and width not in spec.widths:
        raise NotFound(f"Choose one of this job's widths: {spec.widths}.", "width")
    return spec


@router.get("/kernel")
async def get_kernel(
    job: ReadableJob,
    lab: CurrentLab,
    caller: CurrentCaller,
    epoch: Annotated[
        int | None, Query(ge=0, description="0 is the start. By default, the latest.")
    ] = None,
) -> Json:
    """A run's tangent kernel of the last layer's z, on the training rows that `rows` lists.

    With k `outputs`, row i's output o has the index i·k + o.
    """
    return Json(await lab.on_run(job, caller, epoch, run_kernel, heavy=True))


@router.get("/comparison")
async def get_comparison(job: ReadableJob, lab: CurrentLab, width: Width) -> Json:
    """A width's first trial as it trains: the three fits, the kernels and their spectra."""
    cells = await lab.cells(job, [_comparison(job, width).widths.index(width)])
    if not cells:
        raise Conflict("That width's first trial has not finished. Ask again once it has.", "width")
    return Json({"cell": cells[0].record, **cells[0].arrays})


@router.get("/comparison/points")
async def get_comparison_points(job: ReadableJob, lab: CurrentLab, caller: CurrentCaller) -> Json:
    """The comparison's data in the user's units, for drawing."""
    return Json(await lab.in_background(caller, points, _comparison(job)))


@router.get("/comparison/similarity")
async def get_similarity(
    job: ReadableJob,
    lab: CurrentLab,
    caller: CurrentCaller,
    width: Width,
    x: Annotated[list[Number], Query(max_length=2, description="A point: one x for each input.")],
) -> Json:
    """K(x, ·) on the grid of the fits: `empirical` at the start, and `infinite` if it exists."""
    return Json(await lab.in_background(caller, similarity, _comparison(job, width), width, x))
