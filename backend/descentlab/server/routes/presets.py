"""Ready-made jobs."""

from fastapi import APIRouter

from descentlab.experiments.presets import PRESETS
from descentlab.experiments.presets.preset import Preset

router = APIRouter(prefix="/api", tags=["presets"])


@router.get("/presets")
async def list_presets() -> list[Preset]:
    """Each one's `spec` can be submitted as it is."""
    return list(PRESETS.values())
