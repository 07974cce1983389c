"""Check every point of a sweep against its data before any cell runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, Rows
from descentlab.experiments.resolve import Setup, resolve_with, with_validation_rows
from descentlab.experiments.sweep.data_cache import DataCache
from descentlab.experiments.sweep.series import main_axis
from descentlab.spec.ntk import check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec

MOST_FEATURE_VALUES = 100_000_000  # training rows × random features
MOST_LOADED_VALUES = 500_000_000  # over all the data sets that the axes make


@dataclass(frozen=True)
class Workload:
    """The size of one point's cells."""

    spec: TrainSpec
    task: str
    inputs: int
    outputs: int
    sizes: dict[str, int]


def with_defaults(spec: SweepSpec, library: Library, cache: DataCache) -> SweepSpec:
    if spec.method == "random_features":
        spec = _with_exact_fit_defaults(spec)
    # One point that stops early gives them all validation rows, so that they share a split.
    if spec.search or any(spec.axes.get("training.patience", [spec.training.patience])):
        spec = with_validation_rows(spec)
    points = workloads(spec, library, cache)
    if len({point.task for point in points}) > 1:
        raise Refusal(
            "The axes mix regression and classification, whose errors do not compare. "
            "Start a sweep for each.",
            "axes",
        )
    filled: dict[str, Any] = {"along": main_axis(spec)}
    if len({point.spec.training.cost for point in points}) == 1:
        filled["training.cost"] = points[0].spec.training.cost
    return spec.with_settings(filled)


def _with_exact_fit_defaults(spec: SweepSpec) -> SweepSpec:
    settings: dict[str, Any] = {"training.dtype": "float64"}
    if "hidden" not in spec.model.model_fields_set:
        settings["model.hidden"] = spec.model.hidden[:1]
    return spec.with_settings(settings)


def workloads(spec: SweepSpec, library: Library, cache: DataCache) -> list[Workload]:
    """One for each point. Data is prepared once for all of its training sizes and noise levels."""
    found, loaded, variants = [], 0, set()
    shaping = [
        path
        for path in spec.axes
        if path.startswith("data.") and path not in ("data.train_size", "data.label_noise")
    ]
    for number in range(spec.point_count):
        at = spec.point(number)
        with _blaming(at):
            run = spec.train_spec(at)
            whole = run.data.model_copy(update={"train_size": None, "label_noise": 0.0})
            _check_source(spec, run)
            data = cache.prepared(whole, run.seed, library)
            if (run.data.train_size or 0) > len(data.train):
                data = cache.prepared(run.data, run.seed, library)  # which words the refusal
            if (variant := repr([at[path] for path in shaping])) not in variants:
                variants.add(variant)
                loaded += data.samples.x.size
            setup = resolve_with(run, _first_rows(data, run.data.train_size))
            _check(spec, setup)
        if loaded > MOST_LOADED_VALUES and len(variants) > 1:
            raise Refusal("The axes make too many large data sets. Use fewer values.", "axes")
        task = data.encoding.task
        found.append(Workload(setup.spec, task, setup.inputs, setup.outputs, setup.data.sizes))
    return found


@contextmanager
def _blaming(at: Mapping[str, Any]) -> Iterator[None]:
    """Say at which point a setting was refused, and name its axis if it has one."""
    try:
        yield
    except Refusal as refusal:
        field = refusal.field or ""
        axis = next((path for path in at if f"{field}.".startswith(f"{path}.")), None)
        if axis is None:
            raise
        value = "" if axis == "width" else f"At {at[axis]!r:.80}: "
        raise Refusal(value + refusal.message, f"axes.{axis}") from None


def _first_rows(data: Prepared, count: int | None) -> Prepared:
    """Stands in for the real subset, where only its size matters."""
    if count is None:
        return data
    train = data.train
    return replace(data, train=Rows(train.x[:count], train.y[:count], train.index[:count]))


def _check_source(spec: SweepSpec, run: TrainSpec) -> None:
    if type(run.data) is not type(spec.data):
        raise Refusal(
            f"That source has other settings than {spec.data.source}. Start a sweep for each.",
            "data.source",
        )


def _check(spec: SweepSpec, setup: Setup) -> None:
    rows = len(setup.data.train)
    if spec.search and not len(setup.data.validation):
        raise Refusal(
            "A search ranks by validation rows. Hold some out.", "data.validation_fraction"
        )
    if spec.kernel_predictors:
        check_kernel_size(rows, setup.outputs)
    if spec.method == "random_features":
        layers = setup.spec.model.layers
        features = layers[-1].units if layers else setup.inputs
        if rows * features > MOST_FEATURE_VALUES:
            raise Refusal(
                f"{rows:,} rows of {features:,} features are too many to solve at once. Set "
                f"data.train_size to {MOST_FEATURE_VALUES // features:,} or less.",
                "data.train_size",
            )
