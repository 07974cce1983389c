"""A job as a file to keep."""

import re
from pathlib import PurePath
from urllib.parse import quote

from fastapi import APIRouter, Response

from descentlab.experiments.kinds import Export
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["exports"])

_MEDIA_TYPES = {
    ".json": "application/json",
    ".csv": "text/csv",
    ".py": "text/x-python",
    ".safetensors": "application/octet-stream",
}
_LONGEST_STEM = 60


@router.get(
    "/export/{file}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
async def export_job(
    file: Export, job: ReadableJob, lab: CurrentLab, caller: CurrentCaller
) -> Response:
    """The job so far, as a file.

    Every job has `spec.json`, and `result.safetensors` and `result.json`, which `descentlab.load`
    opens. A run adds `history.csv` and `predict.py`, a stand-alone NumPy script. A study adds
    `cells.csv`, and a sweep `curves.csv` and `curves.json`.
    """
    stem = "-".join(re.findall(r"[^\W_]+", job.name or ""))[:_LONGEST_STEM] or job.id
    disposition = f"attachment; filename*=UTF-8''{quote(f'{stem}-{file}')}"
    return Response(
        await (await lab.driver(job.id)).export(caller, file),
        media_type=_MEDIA_TYPES[PurePath(file).suffix],
        headers={"Content-Disposition": disposition},
    )
