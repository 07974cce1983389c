"""Look inside a training run: what the playground's tabs and the lessons draw."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from descentlab.experiments.views.health import health
from descentlab.experiments.views.inspection import inspection, path_sum
from descentlab.experiments.views.lessons import (
    cost_hill,
    cost_surface,
    descent_path,
    ensemble,
    outputs_at,
)
from descentlab.experiments.views.space import bent_space
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob
from descentlab.server.responses import Json
from descentlab.spec.limits import MAX_MAGNITUDE, MAX_ROWS

router = APIRouter(prefix="/api/jobs/{job_id}/views", tags=["views"])

Epoch = Annotated[int | None, Query(ge=0, description="0 is the start; by default the latest.")]
Index = Annotated[
    int | None,
    Query(ge=0, le=MAX_ROWS, description="A row's `index` in the run's points; or else the first."),
]
Coordinate = Annotated[float, Query(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE, allow_inf_nan=False)]


async def _viewer(
    job: ReadableJob, lab: CurrentLab, caller: CurrentCaller, epoch: Epoch = None
) -> Callable[..., Awaitable[Json]]:
    async def view(function: Callable[..., Any], *args: Any) -> Json:
        return Json(await lab.on_run(job, caller, epoch, function, *args, heavy=job.large))

    return view


Viewer = Annotated[Callable[..., Awaitable[Json]], Depends(_viewer)]


@router.get("/space")
async def get_space(view: Viewer) -> Json:
    """The training points and a grid, carried through each hidden layer and laid on a plane."""
    return await view(bent_space)


@router.get("/inspection")
async def get_inspection(view: Viewer, index: Index = None) -> Json:
    """One row's z, a, δ and ∂C/∂W in each layer, with their equations in MathML."""
    return await view(inspection, index)


@router.get("/health")
async def get_health(view: Viewer) -> Json:
    """Each layer's histograms and gradient norm, and any diagnosis with a change to try."""
    return await view(health)


@router.get("/paths")
async def get_paths(view: Viewer, index: Index = None) -> Json:
    """The first weight's derivative for one row, as a sum over a small network's paths."""
    return await view(path_sum, index)


@router.get("/cost-surface")
async def get_cost_surface(view: Viewer) -> Json:
    """The cost of a straight-line fit, over its weight and its bias."""
    return await view(cost_surface)


@router.get("/descent-path")
async def get_descent_path(view: Viewer) -> Json:
    """A straight-line fit's weight and bias after each step so far."""
    return await view(descent_path)


@router.get("/outputs")
async def get_outputs(view: Viewer, x1: Coordinate = 0, x2: Coordinate = 0) -> Json:
    """The output layer's z and a at one place on the plane."""
    return await view(outputs_at, x1, x2)


@router.get("/cost-hill")
async def get_cost_hill(view: Viewer) -> Json:
    """A two-class cost against the margin, and where the training rows stand on it."""
    return await view(cost_hill)


@router.get("/ensemble")
async def get_ensemble(view: Viewer) -> Json:
    """The thinned networks of dropout on one input, their average, and the whole network."""
    return await view(ensemble)
