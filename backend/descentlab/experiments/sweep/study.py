"""A sweep as a study: check every point against its data, run its cells, and open one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.experiments.estimate import cell_seconds
from descentlab.experiments.setup import Setup, resolve_with, with_validation_rows
from descentlab.experiments.study import Cell, Heartbeat, Study
from descentlab.experiments.sweep.cell import fit_cell, solved_network
from descentlab.experiments.sweep.statistics import main_axis, probe
from descentlab.experiments.sweep.summary import SweepSummary, summarise
from descentlab.spec.data import Data, GeneratedData
from descentlab.spec.ntk import check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec
from descentlab.wire import Answer, Json, as_sent

MOST_FEATURE_VALUES = 100_000_000  # training rows × random features
MOST_LOADED_VALUES = 500_000_000  # over all the data sets that the axes make
FACTS = ("trial", "seed", "status", "parameters", "epoch", "kept_epoch", "weight_norm")


class Forecast(Answer):
    cells: int
    cpu_seconds: float
    seconds: float
    """On as many idle cores as `workers`."""
    workers: int
    train_rows: int


class SweepStudy(Study[SweepSpec]):
    def _with_defaults(self) -> SweepSpec:
        spec = self.spec
        if spec.method == "random_features":
            if self.backend.described(spec.model) is None:
                raise Refusal(
                    "A custom network is trained by descent. Leave `method` out.", "method"
                )
            spec = _with_exact_fit_defaults(spec)
        # One point that stops early gives them all validation rows, so that they share a split.
        stops_early = any(spec.axes.get("training.patience", [spec.training.patience]))
        if (spec.search or stops_early) and not spec.folds:
            spec = with_validation_rows(spec)
        found, idle = set(), {path for path, values in spec.axes.items() if len(values) > 1}
        for setup in self._points(spec):
            found.add((setup.data.encoding.task, setup.cost))
            idle &= (reasons := _idle_settings(setup)).keys()
        for path in sorted(idle):
            raise Refusal(f"It changes nothing here, as {reasons[path]}.", f"axes.{path}")
        if len({task for task, _ in found}) > 1:
            raise Refusal(
                "The axes mix regression and classification, whose errors do not compare. "
                "Start a sweep for each.",
                "axes",
            )
        cost = {"training.cost": found.pop()[1]} if len(found) == 1 else {}
        return spec.with_settings({"along": main_axis(spec), **cost})

    def estimates(self) -> list[float]:
        spec = self.spec
        kernel, exact = bool(spec.kernel_predictors), spec.method == "random_features"
        seconds = [cell_seconds(setup, kernel=kernel, exact=exact) for setup in self._points(spec)]
        return seconds * spec.repeats

    def forecast(self, cores: int) -> Forecast:
        seconds = self.estimates()
        return {
            "cells": len(seconds),
            "cpu_seconds": sum(seconds),
            "seconds": max(sum(seconds) / cores, *seconds),
            "workers": cores,
            "train_rows": max(len(setup.data.train) for setup in self._points(self.spec)),
        }

    def sources(self) -> Iterator[Data]:
        spec = self.spec
        return (spec.train_spec(spec.point(point)).data for point in range(spec.point_count))

    def _run_cell(self, index: int, heartbeat: Heartbeat) -> tuple[Json, Mapping[str, Array]]:
        trial, point = self.spec.place(index)
        at = self.spec.point(point)
        setup = self.setup(self.spec.train_spec(at, trial))
        record, fit = fit_cell(setup, self.spec, self.spec.ridge_at(at), self.backend, heartbeat)
        shared = self._probe_source(setup)
        probes = probe(setup, shared, fit.residuals) if fit.sound and shared else {}
        return {"at": at, "trial": trial, "seed": setup.spec.seed, **record}, fit.curves | probes

    def summarise(self, cells: Sequence[Cell]) -> SweepSummary:
        return summarise(self.spec, cells)

    @staticmethod
    def cell_row(record: Json) -> Json:
        kernel = {
            f"{predictor}_{name}": score
            for predictor, scores in record.get("kernel", {}).items()
            for name, score in scores.items()
        }
        facts = {name: record[name] for name in FACTS if name in record}
        return {"cell": record["index"], **record["at"], **facts, **record["metrics"], **kernel}

    def train_spec(self, index: int, epoch: int | None = None) -> TrainSpec:
        """The run that ends with a cell's very model, or with that model at an earlier epoch."""
        spec = self.spec
        if not 0 <= index < spec.cell_count:
            raise Refusal(f"The cells are numbered 0 to {spec.cell_count - 1}.", "index")
        trial, point = spec.place(index)
        at = spec.point(point)
        run = spec.train_spec(at, trial)
        if spec.method == "random_features":
            weights = as_sent(solved_network(self.setup(run), spec.ridge_at(at)).weights())
            return run.with_settings({"initial_weights": weights, "training.epochs": 0})
        if epoch is None:
            return run
        if epoch > run.training.epochs:
            raise Refusal(f"This cell has {run.training.epochs:,} epochs.", "epoch")
        return run.with_settings({"training.epochs": epoch, "training.patience": None})

    def _probe_source(self, setup: Setup) -> Prepared | None:
        """Data whose test rows other trials predict too."""
        data = setup.spec.data
        if not isinstance(data, GeneratedData) or data.seed is not None:
            return setup.data
        if data.source == "two_scales":
            return None  # each trial has a teacher of its own
        return self.cache.prepared(data, self.spec.seed, self.library)

    def _points(self, spec: SweepSpec) -> Iterator[Setup]:
        """Each point, checked. Data is prepared once for all training sizes and noise levels."""
        loaded, variants = 0, set()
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
                data = self.cache.prepared(whole, run.seed, self.library)
                if (run.data.train_size or 0) > len(data.train):
                    self.setup(run)  # which words the refusal
                if (variant := repr([at[path] for path in shaping])) not in variants:
                    variants.add(variant)
                    loaded += data.samples.x.size
                # The first rows stand in for the real subset, since only its size matters.
                subset = data.train.at(slice(run.data.train_size))
                setup = resolve_with(run, replace(data, train=subset))
                _check(spec, setup)
            if loaded > MOST_LOADED_VALUES and len(variants) > 1:
                raise Refusal("The axes make too many large data sets. Use fewer values.", "axes")
            yield setup


def _idle_settings(setup: Setup) -> dict[str, str]:
    """The settings that have no effect on this run, each with the reason."""
    spec, samples = setup.spec, setup.data.samples
    model, ntk = spec.model, spec.model.parameterization == "ntk"
    own = [layer for layer in model.hidden if not isinstance(layer, int)]
    all_own, unused = len(own) == len(model.hidden), "no hidden layer takes it"
    cases = {
        "model.weight_std": not ntk and "the parameterization is not `ntk`",
        "model.bias_std": not ntk and "the parameterization is not `ntk`",
        "model.init": ntk and "the `ntk` parameterization draws its own weights",
        "model.activation": all_own and all(h.activation for h in own) and unused,
        "training.dropout": all_own and all(h.dropout is not None for h in own) and unused,
        "data.turns": spec.data.source != "spiral" and "only a spiral has turns",
        "data.stratify": samples.classes is None and "a regression has no classes",
    }
    return {path: reason for path, reason in cases.items() if isinstance(reason, str)}


def _with_exact_fit_defaults(spec: SweepSpec) -> SweepSpec:
    settings: dict[str, Any] = {"training.dtype": "float64"}
    if "hidden" not in spec.model.model_fields_set:
        settings["model.hidden"] = spec.model.hidden[:1]
    return spec.with_settings(settings)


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
