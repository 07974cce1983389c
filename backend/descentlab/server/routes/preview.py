"""Look at generated data without training on it."""

from fastapi import APIRouter

from descentlab.data.prepare import prepare
from descentlab.experiments.views.points import MOST_POINTS, describe_points
from descentlab.server.dependencies import CurrentLab
from descentlab.server.responses import Json
from descentlab.spec.base import Seed, Spec
from descentlab.spec.data import GeneratedData

router = APIRouter(prefix="/api", tags=["data"])


class Preview(Spec):
    """A generator's settings, and the seed that a job would have."""

    data: GeneratedData = GeneratedData()
    seed: Seed = 0


@router.post("/preview")
async def preview(request: Preview, lab: CurrentLab) -> Json:
    """The points that a job would draw. More than 2,000 samples count as 2,000."""
    data = request.data.model_copy(update={"samples": min(request.data.samples, MOST_POINTS)})
    return Json(describe_points(prepare(data, request.seed, lab.library)))
