"""What a background worker does for a job, which it reads from the store."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from descentlab.experiments.kinds import Export, study_class
from descentlab.experiments.study import Cell, DataCache, Study
from descentlab.experiments.sweep.statistics import arrange
from descentlab.experiments.sweep.study import Forecast, SweepStudy
from descentlab.experiments.sweep.summary import Curves, curves
from descentlab.exports.files import exported
from descentlab.exports.saved import Saved
from descentlab.jobs.process import Context
from descentlab.jobs.store import cells, jobs
from descentlab.spec.job import JOB_SPEC, JobSpec
from descentlab.spec.sweep import SweepSpec
from descentlab.wire import Json, to_json

T = TypeVar("T")

_WITH_CURVES = ("result.safetensors", "curves.csv", "curves.json")
_PREPARED = DataCache()  # one for the whole process, which bounds its memory


def _spec(context: Context, job_id: str) -> JobSpec:
    return JOB_SPEC.validate_json(context.read(jobs.spec_json, job_id))


@lru_cache(maxsize=8)
def _study(context: Context, job_id: str) -> Study[Any]:
    spec = _spec(context, job_id)
    return study_class(spec.kind)(spec, context.library, cache=_PREPARED)


def view(context: Context, job_id: str, function: Callable[[Any], T]) -> T:
    return function(_study(context, job_id))


def run_cell(context: Context, index: int, job_id: str) -> Cell:
    return _study(context, job_id).run_cell(index, context.heartbeat)


def summarise(context: Context, job_id: str) -> tuple[int, bytes]:
    """How many cells have finished, and their summary as JSON."""
    finished = context.read(cells.load, job_id, list(context.read(cells.finished, job_id)))
    return len(finished), to_json(_study(context, job_id).summary(finished))


def forecast(context: Context, spec_json: bytes, cores: int) -> Forecast:
    spec = SweepSpec.model_validate_json(spec_json)
    return SweepStudy(spec, context.library, cache=_PREPARED).forecast(cores)


def curves_along(context: Context, job_id: str, along: str, wanted: slice) -> Curves:
    spec = _study(context, job_id).spec.with_settings({"along": along})
    points = {point for series in arrange(spec, [], wanted) for point in series.points}
    indices = [at for point in points for at in range(point, spec.cell_count, spec.point_count)]
    return curves(spec, context.read(cells.load, job_id, indices), wanted)


def cell_spec(study: SweepStudy, index: int, epoch: int | None) -> bytes:
    return study.train_spec(index, epoch).model_dump_json().encode()


def export(context: Context, job_id: str, result: Json, file: Export) -> bytes:
    """Any file but those that hold a run's model."""
    indices = [cell["index"] for cell in result.get("cells", ()) if file in _WITH_CURVES]
    finished = context.read(cells.load, job_id, indices)
    return exported(Saved.of_study(_spec(context, job_id), result, finished), file)
