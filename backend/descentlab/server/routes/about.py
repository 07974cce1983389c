"""Calls about the server itself."""

from functools import cache

from fastapi import APIRouter, Response

from descentlab.server.dependencies import CurrentLab
from descentlab.server.responses import Json
from descentlab.spec.job import JOB_SPEC
from descentlab.version import VERSION
from descentlab.wire import to_json

router = APIRouter(prefix="/api", tags=["server"])


@router.get("/health")
async def health(lab: CurrentLab) -> Json:
    """200 once jobs can be submitted. While `compiling`, they wait in the queue."""
    compiling = not lab.services.workers.compiled.is_set()
    return Json({"status": "ok", "version": VERSION, "compiling": compiling})


@router.get("/schema")
async def schema() -> Response:
    """The JSON Schema of a job's spec: every setting's default, range and help."""
    return Response(_schema(), media_type=Json.media_type)


@cache
def _schema() -> bytes:
    return to_json(JOB_SPEC.json_schema())
