"""The functions that `import descentlab` offers."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from descentlab.data.library import FolderLibrary, default_data_dir
from descentlab.data.prepare import load as load_samples
from descentlab.exports.saved import Saved, read_saved
from descentlab.sdk.execution import Cores, LocalJob
from descentlab.sdk.files import AnyPath, open_spec, read_file
from descentlab.sdk.progress import Bar
from descentlab.sdk.results import AnyResult, NtkResult, SweepResult, TrainResult, result_class
from descentlab.sdk.settings import merged, with_stand_in_model
from descentlab.sdk.sources import AbsentRows, job_of
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json

MakeModule = Callable[[int], Any]


def train(
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> TrainResult:
    """Train one network.

    `x` is an array, a data frame, a dict of columns or a table's path, and `y` the targets or the
    name of their column. Without them, `data` names a built-in source. `settings` are a spec's:
    `model={"hidden": [32]}`, `training={"epochs": 100}`, `data={"label_noise": 0.2}`, `seed=1`.
    Each may also stand alone: `hidden=[32], epochs=100`. The task is inferred unless `task` is
    given. `network` makes a `torch.nn.Module` from a width. A large network uses idle cores, up
    to `workers`.
    """
    spec = merged({"kind": "train"}, settings)
    return cast(TrainResult, _run(spec, x, y, network, progress, Cores(workers)))


def sweep(
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> SweepResult:
    """Fit a model for each combination of `axes`, such as `{"width": [2, 8, 32]}`, `trials` times.

    The rest is as for `train`. Cells run on all cores, on `workers` of them, or on the Dask
    cluster at `scheduler`; the numbers are the same.
    """
    spec = merged({"kind": "sweep"}, settings)
    return cast(SweepResult, _run(spec, x, y, network, progress, Cores(workers, scheduler)))


def ntk(
    x: Any = None,
    y: Any = None,
    *,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> NtkResult:
    """Train networks of several `widths` beside their linearisations. Otherwise as `sweep`."""
    spec = merged({"kind": "ntk"}, settings)
    return cast(NtkResult, _run(spec, x, y, network, progress, Cores(workers, scheduler)))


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
) -> AnyResult:
    """Run a spec of any kind: a dict, a JSON file or a preset's name.

    `settings` override the spec's, and `x` and `y` replace its rows.
    """
    base, folder = open_spec(spec)
    return _run(merged(base, settings), x, y, network, progress, Cores(workers, scheduler), folder)


def load(
    path: AnyPath, x: Any = None, y: Any = None, *, network: MakeModule | None = None
) -> AnyResult:
    """A result that `save`, the command or the server wrote, as safetensors or JSON.

    A run predicts by itself. What needs your rows, such as a sweep's `predict`, takes them as
    `x` and `y` again; a custom network takes its `network`.
    """
    return reopened(read_saved(read_file(path)), x, y, network)


def reopened(
    saved: Saved, x: Any = None, y: Any = None, network: MakeModule | None = None
) -> AnyResult:
    if network and not saved.is_custom:
        raise Refusal("This job had no custom network. Leave it out.", "network")
    if x is None:
        is_table = saved.spec.data.source == "table"
        job = LocalJob(saved.spec, AbsentRows() if is_table else FolderLibrary(default_data_dir()))
    else:
        job = job_of({k: v for k, v in saved.settings.items() if k != "custom_network"}, x, y)
        saved.check_rows(load_samples(job.spec.data, job.spec.seed, job.library))
        saved = replace(saved, spec=job.spec)  # a table from a server has another id here
    shape = tuple(saved.result.get("custom_network", {}).get("row_shape", ()))
    job = replace(job, reading=saved.result.get("reading", {}), row_shape=shape)
    return result_class(job.spec)(saved, _with_network(job, network))


def _with_network(job: LocalJob, network: MakeModule | None) -> LocalJob:
    if network is None:
        return job
    if not find_spec("torch"):
        raise Refusal("Custom networks need PyTorch: pip install torch.", "network")
    from descentlab.experiments.trainers.pytorch import TorchBackend

    return replace(job, backend=TorchBackend(network, job.row_shape))


def _run(
    settings: Json,
    x: Any,
    y: Any,
    network: MakeModule | None,
    progress: bool,
    cores: Cores,
    folder: Path = Path(),
) -> AnyResult:
    if network is not None:
        settings = with_stand_in_model(settings)
    job = _with_network(job_of(settings, x, y, folder), network)
    result = result_class(job.spec).carried_out(job, Bar(job.title, progress), cores)
    if isinstance(result, TrainResult) and result.divergence:
        warnings.warn(result.divergence["advice"], RuntimeWarning, stacklevel=3)
    return result
