"""Ready-made jobs."""

from fastapi import APIRouter

from descentlab.content.presets import PRESETS, Preset

router = APIRouter(prefix="/api", tags=["presets"])


@router.get("/presets")
async def list_presets() -> list[Preset]:
    """Each one's `spec` can be submitted as it is."""
    return list(PRESETS.values())
