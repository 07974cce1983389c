"""From a job to the result that a caller gets, whether it ends or is interrupted."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from descentlab.api.execution import Cores, execute
from descentlab.api.local_job import LocalJob
from descentlab.api.progress import Bar
from descentlab.api.result import Result
from descentlab.api.supervision import Interrupted
from descentlab.api.train_result import TrainResult
from descentlab.exports.saved import Saved
from descentlab.jobs.machine import default_data_dir
from descentlab.spec.refusal import Refusal

MOST_RESCUED = 20


def result_of(saved: Saved, job: LocalJob) -> Any:
    if saved.spec.kind == "train":
        return TrainResult(saved, job)
    from descentlab.api.study_results import NtkResult, SweepResult

    return (SweepResult if saved.spec.kind == "sweep" else NtkResult)(saved, job)


def carried_out(
    job: LocalJob,
    bar: Bar,
    cores: Cores,
    earlier: Saved | None = None,
    data_dir: Path | None = None,
) -> Any:
    """`earlier` is an unfinished study, whose cells are not run again."""
    saved, interrupted = execute(job, bar, cores, earlier)
    result = result_of(saved, job)
    if interrupted:
        raise Interrupted(
            result, _rescued(result, (data_dir or default_data_dir()) / "interrupted")
        )
    return result


def _rescued(result: Result, folder: Path) -> Path | None:
    """A script that does not catch the interruption would otherwise take its work with it."""
    moment = f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() // 1000 % 10**6:06}"
    with suppress(OSError, Refusal):
        folder.mkdir(parents=True, exist_ok=True)
        path = result.save(folder / f"{moment}-{result['kind']}.safetensors")
        for old in sorted(folder.glob("*-*-*-*.safetensors"))[:-MOST_RESCUED]:
            old.unlink()
        return path
    return None
