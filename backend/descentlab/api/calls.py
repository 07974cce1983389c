"""The functions that `import descentlab` offers."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from descentlab.api.execution import Cores, execute
from descentlab.api.local_job import LocalJob
from descentlab.api.paths import AnyPath, open_spec, read_file
from descentlab.api.progress import Bar, NoBar
from descentlab.api.result import Result
from descentlab.api.settings import merged
from descentlab.api.sources import AbsentRows, Source, source_of
from descentlab.api.supervision import Interrupted
from descentlab.api.train_result import TrainResult
from descentlab.data.prepare import load as load_samples
from descentlab.experiments.study import Json
from descentlab.exports.saved import Saved, read_saved
from descentlab.spec.refusal import Refusal

if TYPE_CHECKING:
    from descentlab.api.study_results import NtkResult, SweepResult

MakeModule = Callable[[int], Any]


def train(
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    progress: bool = True,
    **settings: Any,
) -> TrainResult:
    """Train one network.

    `x` is an array, a data frame, a dict of columns or a table's path, and `y` the targets or the
    name of their column. Without them, `data` names a built-in source. `settings` are a spec's:
    `model={"hidden": [32]}`, `training={"epochs": 100}`, `data={"label_noise": 0.2}`, `seed=1`.
    The task is inferred unless `task` is given. `network` makes a `torch.nn.Module` from a width.
    """
    result: TrainResult = _run(
        merged({"kind": "train"}, settings), x, y, network, progress, Cores()
    )
    return result


def sweep(
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> "SweepResult":
    """Fit a model for each combination of `axes`, such as `{"width": [2, 8, 32]}`, `trials` times.

    The rest is as for `train`. Cells run on all cores, on `workers` of them, or on the Dask
    cluster at `scheduler`; the numbers are the same.
    """
    spec = merged({"kind": "sweep"}, settings)
    result: SweepResult = _run(spec, x, y, network, progress, Cores(workers, scheduler))
    return result


def ntk(
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> "NtkResult":
    """Train networks of several `widths` beside their linearisations. Otherwise as `sweep`."""
    spec = merged({"kind": "ntk"}, settings)
    result: NtkResult = _run(spec, x, y, network, progress, Cores(workers, scheduler))
    return result


def run(
    spec: Mapping[str, Any] | AnyPath,
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Any:
    """Run a spec of any kind: a dict, a JSON file or a preset's name.

    `settings` override the spec's, and `x` and `y` replace its rows.
    """
    base, folder = open_spec(spec)
    return _run(merged(base, settings), x, y, network, progress, Cores(workers, scheduler), folder)


def load(
    path: AnyPath,
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Any:
    """A result that `save`, the command or the server wrote, as safetensors or JSON.

    A run predicts by itself. What needs your rows, such as a sweep's `predict`, takes them as
    `x` and `y` again; a custom network takes its `network`.
    """
    return reopened(read_saved(read_file(path)), x, y, network, reading)


def reopened(
    saved: Saved,
    x: Any = None,
    y: Any = None,
    network: MakeModule | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Any:
    if x is None and saved.spec.data.source == "table":
        library: Any = AbsentRows()
    else:
        settings = merged(saved.settings, {"data.reading": reading} if reading else {})
        source = source_of(settings, x, y)
        library = source.library
        if x is not None:
            samples = load_samples(source.spec.data, source.spec.seed, library)
            if samples.digest != saved.result["data"]["hash"]:
                raise Refusal(
                    "These are not the rows that the job ran on: their hash differs.", "x"
                )
    if network and not saved.is_custom:
        raise Refusal("This job had no custom network. Leave it out.", "network")
    shape = saved.result.get("custom_network", {}).get("row_shape", ())
    return result_of(saved, _job(Source(saved.spec, library, tuple(shape)), network))


def result_of(saved: Saved, job: LocalJob) -> Result:
    if saved.spec.kind == "train":
        return TrainResult(saved, job)
    from descentlab.api.study_results import NtkResult, SweepResult

    return (SweepResult if saved.spec.kind == "sweep" else NtkResult)(saved, job)


def carried_out(job: LocalJob, bar: Bar, cores: Cores) -> Result:
    saved, interrupted = execute(job, bar, cores)
    result = result_of(saved, job)
    if interrupted:
        raise Interrupted(result)
    return result


def _job(source: Source, network: MakeModule | None) -> LocalJob:
    if network is None:
        return LocalJob(source.spec, source.library)
    from descentlab.api.custom import custom_network

    return LocalJob(source.spec, source.library, custom_network(network, source))


def _run(
    settings: Json,
    x: Any,
    y: Any,
    network: MakeModule | None,
    progress: bool,
    cores: Cores,
    folder: Path = Path(),
) -> Any:
    if network is not None:
        from descentlab.api.custom import with_stand_in_model

        settings = with_stand_in_model(settings)
    job = _job(source_of(settings, x, y, folder), network)
    result = carried_out(job, Bar(job.title) if progress else NoBar(), cores)
    if result["status"] == "diverged":
        warnings.warn(result["divergence"]["advice"], RuntimeWarning, stacklevel=3)
    return result
