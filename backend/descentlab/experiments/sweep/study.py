"""A sweep as a study: check every point against its data, run its cells, and open one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, Rows
from descentlab.experiments.estimate import Workload, cell_seconds
from descentlab.experiments.kinds import study_for
from descentlab.experiments.setup import Setup, resolve_with, with_validation_rows
from descentlab.experiments.study import Cell, DataCache, Heartbeat
from descentlab.experiments.sweep.series import main_axis
from descentlab.experiments.sweep.summary import curves, summarise
from descentlab.experiments.sweep.verdict import overall
from descentlab.spec.ntk import check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec
from descentlab.wire import Json

if TYPE_CHECKING:
    from descentlab.experiments.trainers.native import MakeTrainer
MOST_FEATURE_VALUES = 100_000_000  # training rows × random features
MOST_LOADED_VALUES = 500_000_000  # over all the data sets that the axes make


@dataclass(frozen=True, eq=False)
class SweepStudy:
    make_trainer: "MakeTrainer | None" = None
    cache: DataCache = field(default_factory=DataCache)

    def resolve(self, spec: SweepSpec, library: Library) -> SweepSpec:
        if self.make_trainer and spec.method == "random_features":
            raise Refusal("A custom network is trained by descent. Leave `method` out.", "method")
        return with_defaults(spec, library, self.cache)

    def estimate(self, spec: SweepSpec, library: Library) -> list[float]:
        return [cell_seconds(spec, w) for w in workloads(spec, library, self.cache)] * spec.trials

    def run_cell(self, spec: SweepSpec, index: int, library: Library, heartbeat: Heartbeat) -> Cell:
        from descentlab.experiments.sweep.cell import run_cell

        return run_cell(spec, index, library, self.cache, heartbeat, self.make_trainer)

    def summarise(self, spec: SweepSpec, cells: Sequence[Cell]) -> Json:
        return summarise(spec, cells)

    def train_spec(
        self, spec: SweepSpec, index: int, library: Library, epoch: int | None = None
    ) -> TrainSpec:
        """The run that ends with a cell's very model, or with that model at an earlier epoch."""
        if not 0 <= index < spec.cell_count:
            raise Refusal(f"The cells are numbered 0 to {spec.cell_count - 1}.", "index")
        trial, point = spec.place(index)
        at = spec.point(point)
        run = spec.train_spec(at, trial)
        if spec.method == "descent":
            if epoch is None:
                return run
            if epoch > run.training.epochs:
                raise Refusal(f"This cell has {run.training.epochs:,} epochs.", "epoch")
            return run.with_settings({"training.epochs": epoch, "training.patience": None})

        from descentlab.experiments.sweep.cell import solved_weights

        setup = resolve_with(run, self.cache.prepared(run.data, run.seed, library))
        weights = solved_weights(setup, spec.ridge_at(at))
        return run.with_settings({"initial_weights": weights, "training.epochs": 0})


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


def _shared_study(spec: SweepSpec) -> SweepStudy:
    """The process's own, which has the data prepared already."""
    study = study_for(spec)
    assert isinstance(study, SweepStudy)
    return study


def forecast(library: Library, spec_json: bytes, cores: int) -> Json:
    spec = SweepSpec.model_validate_json(spec_json)
    study = _shared_study(spec)
    seconds = study.estimate(spec, library)
    return {
        "cells": len(seconds),
        "cpu_seconds": sum(seconds),
        "seconds": max(sum(seconds) / cores, *seconds),
        "workers": cores,
        "train_rows": max(work.sizes["train"] for work in workloads(spec, library, study.cache)),
    }


def summaries(_: Library, spec: SweepSpec, cells: Sequence[Cell], wanted: slice) -> Json:
    page = curves(spec, cells, wanted)
    return {**page, "verdict": overall(page["summaries"]) if page["summaries"] else None}


def cell_spec(library: Library, spec: SweepSpec, index: int, epoch: int | None) -> bytes:
    return _shared_study(spec).train_spec(spec, index, library, epoch).model_dump_json().encode()
