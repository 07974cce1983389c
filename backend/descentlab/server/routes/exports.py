"""A job as a file to keep."""

import re
from pathlib import PurePath
from urllib.parse import quote

from fastapi import APIRouter, Response

from descentlab.experiments.kinds import Export, check_offered
from descentlab.exports.files import with_model, without_model
from descentlab.jobs.errors import Conflict
from descentlab.jobs.job import Caller, Job
from descentlab.jobs.lab import Lab
from descentlab.server.dependencies import CurrentCaller, CurrentLab, ReadableJob

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["exports"])

_HOLD_CURVES = ("result.safetensors", "curves.csv", "curves.json")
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
    check_offered(job.kind, file)
    stem = "-".join(re.findall(r"[^\W_]+", job.name or ""))[:_LONGEST_STEM] or job.id
    disposition = f"attachment; filename*=UTF-8''{quote(f'{stem}-{file}')}"
    return Response(
        await _content(lab, job, caller, file),
        media_type=_MEDIA_TYPES[PurePath(file).suffix],
        headers={"Content-Disposition": disposition},
    )


async def _content(lab: Lab, job: Job, caller: Caller, file: Export) -> object:
    result = {} if file == "spec.json" else await lab.result(job, caller)
    if job.kind == "train" and result:
        if "epoch" not in result:
            raise Conflict("The run has not started, so it has only its spec to export.")
        # The store keeps the history's columns in no order.
        result["history"] = {name: result["history"][name] for name in result["metrics"]}
        if file != "history.csv":
            # At the result's own epoch, since training may have moved on.
            epoch = result["epoch"]
            return await lab.on_run(job, caller, epoch, with_model, result, file, heavy=True)
    indices = [cell["index"] for cell in result.get("cells", ()) if file in _HOLD_CURVES]
    cells = await lab.cells(job, indices) if indices else []
    return await lab.in_background(caller, without_model, job.spec_json, result, cells, file)
