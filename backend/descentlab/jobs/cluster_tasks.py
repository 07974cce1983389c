"""What runs on a Dask worker."""

from dataclasses import dataclass
from functools import cache

from distributed import get_worker
from threadpoolctl import threadpool_limits

from descentlab.data.library import MemoryLibrary
from descentlab.engine.cores import limit_spare_cores
from descentlab.experiments.studies import study_for
from descentlab.experiments.study import Cell
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec
from descentlab.version import VERSION


@dataclass(frozen=True, eq=False)
class Job:
    version: str  # the server's
    spec: SweepSpec | NtkSpec
    library: MemoryLibrary


class _Cancelled(Exception):
    """Nobody waits for this cell any more."""


def unpack(version: str, spec_json: bytes, library: MemoryLibrary) -> Job:
    spec = JOB_SPEC.validate_json(spec_json)
    assert not isinstance(spec, TrainSpec)
    return Job(version, spec, library)


def run_cell(job: Job, index: int) -> Cell | None:
    if job.version != VERSION:
        raise Refusal(
            f"A Dask worker has Descent Lab {VERSION}, and the server {job.version}. "
            "Install the same version on both, and resume this job."
        )
    _keep_to_one_core()
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def heartbeat() -> None:
        # Dask cannot stop a running task. It only marks it, so the task must look.
        if task.state == "cancelled":
            raise _Cancelled

    try:
        return study_for(job.spec).run_cell(job.spec, index, job.library, heartbeat)
    except _Cancelled:
        return None


@cache
def _keep_to_one_core() -> None:
    """Dask gives each task one core, and BLAS's bits change with its count of threads."""
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be loaded first)

    threadpool_limits(1)
    limit_spare_cores(0)
