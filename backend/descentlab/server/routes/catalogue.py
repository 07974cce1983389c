"""What the server says of itself, and what it ships: the spec's schema, presets and lessons."""

from functools import cache
from typing import Any, Literal

from fastapi import APIRouter, Response

from descentlab.content.lessons import Lesson, Outline, lessons
from descentlab.content.presets import PRESETS, Preset
from descentlab.server.routes.common import CurrentLab, Json
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.refusal import NotFound
from descentlab.version import VERSION
from descentlab.wire import Answer, to_json

router = APIRouter(prefix="/api")


class ServerHealth(Answer):
    status: Literal["ok"]
    version: str
    compiling: bool
    """Whether jobs must still wait in the queue for the engine."""


@router.get("/health", tags=["server"], response_model=ServerHealth)
async def health(lab: CurrentLab) -> Json:
    """200 once jobs can be submitted."""
    compiling = not lab.services.workers.compiled.is_set()
    return Json(ServerHealth(status="ok", version=VERSION, compiling=compiling))


@router.get("/schema", tags=["server"], response_model=dict[str, Any])
async def schema() -> Response:
    """The JSON Schema of a job's spec: every setting's default, range and help."""
    return Response(_schema(), media_type=Json.media_type)


@cache
def _schema() -> bytes:
    return to_json(JOB_SPEC.json_schema())


@router.get("/presets", tags=["presets"])
async def list_presets() -> list[Preset]:
    """Each one's `spec` can be submitted as it is."""
    return list(PRESETS.values())


@router.get("/lessons", tags=["lessons"])
def list_lessons() -> list[Outline]:
    """The lessons, in teaching order."""
    return list(lessons().values())


@router.get("/lessons/{name}", tags=["lessons"], response_model=Lesson)
def get_lesson(name: str) -> Json:
    """A lesson's text, controls and panels, and the specs to submit for each choice."""
    if name not in lessons():
        raise NotFound(f"There is no such lesson. Choose from {', '.join(lessons())}.")
    return Json(lessons()[name])
