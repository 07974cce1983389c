"""A study's steps, on a job that the worker reads from the store."""

from functools import lru_cache

from descentlab.experiments.kinds import study_for
from descentlab.experiments.study import Cell, study_summary
from descentlab.jobs.store import cells, jobs
from descentlab.jobs.worker.protocol import Context
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec
from descentlab.wire import to_json


@lru_cache(maxsize=8)
def _spec(context: Context, job_id: str) -> SweepSpec | NtkSpec:
    with context.store() as db:
        spec = JOB_SPEC.validate_json(jobs.spec_json(db, job_id))
    assert not isinstance(spec, TrainSpec)
    return spec


def estimate(context: Context, job_id: str) -> list[float]:
    spec = _spec(context, job_id)
    return study_for(spec).estimate(spec, context.library)


def run_cell(context: Context, job_id: str, index: int) -> Cell:
    spec = _spec(context, job_id)
    return study_for(spec).run_cell(spec, index, context.library, context.heartbeat)


def summarise(context: Context, job_id: str) -> tuple[int, bytes]:
    """How many cells have finished, and their summary as JSON."""
    spec = _spec(context, job_id)
    with context.store() as db:
        finished = cells.load(db, job_id, list(cells.finished(db, job_id)))
    return len(finished), to_json(study_summary(study_for(spec), spec, finished, context.library))
