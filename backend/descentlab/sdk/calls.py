"""The functions that `import descentlab` offers."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, assert_never, cast

from descentlab.data.library import FolderLibrary, default_data_dir
from descentlab.data.prepare import load as load_samples
from descentlab.data.samples import listed
from descentlab.exports.saved import Saved, read_saved
from descentlab.sdk.execution import Cores, LocalJob
from descentlab.sdk.files import AnyPath, open_spec, read_file
from descentlab.sdk.progress import Bar
from descentlab.sdk.results import TrainResult
from descentlab.sdk.settings import merged, with_stand_in_model
from descentlab.sdk.sources import AbsentRows, Given, job_of
from descentlab.sdk.study_results import NtkResult, SweepResult
from descentlab.spec.job import JobSpec
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json

MakeModule = Callable[[int], Any]
AnyResult = TrainResult | SweepResult | NtkResult


def train(
    x: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    validation: Any = None,
    groups: Any = None,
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

    `test` and `validation` are rows of your own to hold out, as `(x, y)` or a table like `x`.
    Rows that have the same value in `groups` stay in one part of the split.
    """
    given = Given(x, y, test, validation, groups)
    spec = merged({"kind": "train"}, settings)
    return cast(TrainResult, _run(spec, given, network, progress, Cores(workers)))


def sweep(
    x: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    validation: Any = None,
    groups: Any = None,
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
    given = Given(x, y, test, validation, groups)
    spec = merged({"kind": "sweep"}, settings)
    return cast(SweepResult, _run(spec, given, network, progress, Cores(workers, scheduler)))


def ntk(
    x: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    validation: Any = None,
    groups: Any = None,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> NtkResult:
    """Train networks of several `widths` beside their linearisations. Otherwise as `sweep`."""
    given = Given(x, y, test, validation, groups)
    spec = merged({"kind": "ntk"}, settings)
    return cast(NtkResult, _run(spec, given, network, progress, Cores(workers, scheduler)))


def run(
    spec: Mapping[str, Any] | AnyPath,
    x: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    validation: Any = None,
    groups: Any = None,
    network: MakeModule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> AnyResult:
    """Run a spec of any kind: a dict, a JSON file or a preset's name.

    `settings` override the spec's, and `x` and `y` replace its rows.
    """
    given = Given(x, y, test, validation, groups)
    base, folder = open_spec(spec)
    return _run(merged(base, settings), given, network, progress, Cores(workers, scheduler), folder)


def load(
    path: AnyPath,
    x: Any = None,
    y: Any = None,
    *,
    test: Any = None,
    validation: Any = None,
    groups: Any = None,
    network: MakeModule | None = None,
) -> AnyResult:
    """A result that `save`, the command or the server wrote, as safetensors or JSON.

    A run predicts by itself. What needs your rows, such as a sweep's `predict`, takes them as
    they were first given; a custom network takes its `network`.
    """
    return reopened(read_saved(read_file(path)), Given(x, y, test, validation, groups), network)


def reopened(
    saved: Saved, given: Given | None = None, network: MakeModule | None = None
) -> AnyResult:
    if network and not saved.is_custom:
        raise Refusal("This job had no custom network. Leave it out.", "network")
    if given is None or given.x is None:
        is_table = saved.spec.data.source == "table"
        job = LocalJob(saved.spec, AbsentRows() if is_table else FolderLibrary(default_data_dir()))
    else:
        job = job_of({k: v for k, v in saved.settings.items() if k != "custom_network"}, given)
        saved.check_rows(load_samples(job.spec.data, job.spec.seed, job.library))
        saved = replace(saved, spec=job.spec)  # a table from a server has another id here
    shape = tuple(saved.result.get("custom_network", {}).get("row_shape", ()))
    job = replace(job, reading=saved.result.get("reading", {}), row_shape=shape)
    job = _with_network(job, network)
    if network and saved.weights:
        saved.model(job.backend)  # which refuses another module now, not at the first prediction
    layers = saved.result.get("custom_network", {}).get("layers")
    if network and layers and layers != job.backend.marks["custom_network"]["layers"]:
        raise Refusal(f"This is not the network that was saved: {listed(layers, str)}.", "network")
    return result_class(job.spec)(saved, job)


def _with_network(job: LocalJob, network: MakeModule | None) -> LocalJob:
    if network is None:
        return job
    if not find_spec("torch"):
        raise Refusal("Custom networks need PyTorch: pip install torch.", "network")
    from descentlab.experiments.trainers.pytorch import TorchBackend

    spec = job.spec
    widths = getattr(spec, "widths", None) or getattr(spec, "axes", {}).get("width")
    width = min(widths) if widths else spec.model.layers[0].units
    return replace(job, backend=TorchBackend(network, job.row_shape, width))


def _run(
    settings: Json,
    given: Given,
    network: MakeModule | None,
    progress: bool,
    cores: Cores,
    folder: Path = Path(),
) -> AnyResult:
    if network is not None:
        settings = with_stand_in_model(settings)
    job = _with_network(job_of(settings, given, folder), network)
    result = result_class(job.spec).carried_out(job, Bar(job.title, progress), cores)
    if isinstance(result, TrainResult) and result.divergence:
        warnings.warn(result.divergence["advice"], RuntimeWarning, stacklevel=3)
    return result


def result_class(spec: JobSpec) -> type[AnyResult]:
    match spec.kind:
        case "train":
            return TrainResult
        case "sweep":
            return SweepResult
        case "ntk":
            return NtkResult
        case unknown:
            assert_never(unknown)
