"""A kernel comparison as a study, and its result: how its measures fall with width."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.library import Library
from descentlab.data.samples import Array
from descentlab.experiments.estimate import Workload, cell_seconds
from descentlab.experiments.ntk.picture import Probe, over_outputs
from descentlab.experiments.setup import Setup, resolve_with, with_validation_rows
from descentlab.experiments.study import Cell, DataCache, Heartbeat
from descentlab.experiments.trainers.native import starting_network
from descentlab.experiments.views.points import describe_points
from descentlab.spec.ntk import NtkSpec, check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.tangent.empirical import empirical_kernel
from descentlab.tangent.infinite import infinite_kernels
from descentlab.tangent.theory import departures, why_no_limit
from descentlab.wire import Json

if TYPE_CHECKING:
    from descentlab.experiments.ntk.cell import CellRunner
    from descentlab.experiments.trainers.native import MakeTrainer
MEASURES = ("gap", "kernel_drift", "weight_drift")
SCORES = ("train_mse", "test_mse", "train_accuracy", "test_accuracy")
PREDICTORS = {
    "network": "The trained network.",
    "linearized_at_step": "Its linearisation, after as many steps.",
    "infinite_at_step": "The mean of infinitely wide networks, after as many steps.",
    "linearized": "The linearisation, trained to convergence.",
    "infinite": "The mean of infinitely wide networks, trained to convergence.",
    "min_norm": "The fit of the linearisation that has the smallest weights.",
    "uncorrected": "Hi! PARIS's formula, for comparison only: it misses its training points.",
}


@dataclass(frozen=True, eq=False)
class NtkStudy:
    """A custom trainer's networks must be `descentlab.tangent.protocol.Differentiable`."""

    make_trainer: "MakeTrainer | None" = None
    cache: DataCache = field(default_factory=DataCache)

    def setup(self, spec: NtkSpec, library: Library, width: int, trial: int = 0) -> Setup:
        run = spec.train_spec(width, trial)
        return resolve_with(run, self.cache.prepared(run.data, run.seed, library))

    def resolve(self, spec: NtkSpec, library: Library) -> NtkSpec:
        if spec.training.cost is None:
            spec = spec.with_settings({"training.cost": "quadratic"})
        if spec.training.patience:
            spec = with_validation_rows(spec)
        widest = self.setup(spec, library, max(spec.widths))
        check_kernel_size(len(widest.data.train), widest.outputs)
        return spec

    def estimate(self, spec: NtkSpec, library: Library) -> list[float]:
        alike = SweepSpec(kernel_predictors=["linearized"])
        setups = (self.setup(spec, library, width) for width in spec.widths)
        work = (
            Workload(s.spec, s.data.encoding.task, s.inputs, s.outputs, s.data.sizes)
            for s in setups
        )
        return [cell_seconds(alike, one) for one in work] * spec.trials

    def run_cell(self, spec: NtkSpec, index: int, library: Library, heartbeat: Heartbeat) -> Cell:
        trial, width = spec.place(index)
        return self._runner.run(spec, index, self.setup(spec, library, width, trial), heartbeat)

    def summarise(self, spec: NtkSpec, cells: Sequence[Cell]) -> Json:
        return summarise(
            spec, [cell.record for cell in cells], custom=self.make_trainer is not None
        )

    def predictor(
        self, spec: NtkSpec, index: int, library: Library, name: str
    ) -> Callable[[Array], Array]:
        """A cell's `network` or a converged predictor: from network inputs to rows × outputs."""
        from descentlab.experiments.ntk.cell import predictor

        trial, width = spec.place(index)
        return predictor(
            self.setup(spec, library, width, trial), name, spec.ridge, self.make_trainer
        )

    @cached_property
    def _runner(self) -> "CellRunner":
        from descentlab.experiments.ntk.cell import CellRunner

        return CellRunner(self.make_trainer)


def summarise(spec: NtkSpec, records: Sequence[Json], custom: bool) -> Json:
    """Lists have an entry for each of `widths`. Means leave out the trials that diverged."""
    widths = sorted(spec.widths)
    sound = [record for record in records if record["status"] == "done"]
    groups = [[record for record in sound if record["width"] == width] for width in widths]
    means = {name: [_mean(r[name] for r in group) for group in groups] for name in MEASURES}
    has_width = custom or bool(spec.model.hidden)
    lines = {name: _power_law(widths, means[name]) if has_width else None for name in MEASURES}
    model = None if custom else spec.model
    left = departures(model, spec.training)
    if any(record["unstable"] for record in records):
        left.append("The rate is 2n/λmax or more, at which the linearisation diverges.")
    return {
        "widths": widths,
        "means": means,
        "slopes": {name: line and line[0] for name, line in lines.items()},
        "fitted": {name: line and line[1] for name, line in lines.items()},
        "scores": {name: found for name in SCORES if (found := _mean_scores(groups, name))},
        "predictors": PREDICTORS,
        "theory": {
            "covered": not left,
            "text": (
                "The theory does not promise a match for this set-up."
                if left
                else "The theory covers this set-up: the gap should vanish as the width grows."
            ),
            "departures": left,
            "no_limit": why_no_limit(model),
        },
        "diverged": len(records) - len(sound),
        "notes": _notes(records, len(records) - len(sound), has_width),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    """None if any is missing: a mean of the rest would flatter a predictor that blew up."""
    known = [math.nan if value is None else value for value in values]
    mean = sum(known) / len(known) if known else math.nan
    return mean if math.isfinite(mean) else None


def _mean_scores(groups: list[list[Json]], score: str) -> Json:
    given = {name for group in groups for record in group for name in record.get(score, ())}
    return {
        name: [_mean(record[score].get(name) for record in group) for group in groups]
        for name in PREDICTORS
        if name in given
    }


def _power_law(widths: list[int], means: list[float | None]) -> tuple[float, list[float]] | None:
    """The least-squares line through log mean against log width: its slope, and its values."""
    known = [(width, mean) for width, mean in zip(widths, means, strict=True) if mean]
    if len(known) < 2:
        return None
    log_widths, log_means = np.log(known).T
    slope, intercept = np.polyfit(log_widths, log_means, 1)
    return float(slope), np.exp(intercept + slope * np.log(widths)).tolist()


def _notes(records: Sequence[Json], diverged: int, has_width: bool) -> list[str]:
    notes = []
    if not has_width:
        notes.append("With no hidden layer there is nothing to widen, so no slope is fitted.")
    if diverged:
        notes.append(
            f"{diverged} of {len(records)} networks diverged, and are left out of the means. "
            "Lower the rate."
        )
    if any(not record["sizes"]["test"] for record in records):
        notes.append("There are no test rows, so the gap is measured on the training rows.")
    kernels = (record.get(name) for record in records for name in ("kernel", "infinite_kernel"))
    if any(kernel and kernel["rank"] < kernel["size"] for kernel in kernels):
        notes.append(
            "Some kernels are singular, so their converged predictors are least-squares fits "
            "that need not pass through the training points."
        )
    return notes


def points(library: Library, spec: NtkSpec) -> Json:
    return describe_points(NtkStudy().setup(spec, library, spec.widths[0]).data)


def similarity(library: Library, spec: NtkSpec, width: int, point: list[float]) -> Json:
    """K(point, ·) over the page's grid, for a width's first starting network and the limit."""
    setup = NtkStudy().setup(spec, library, width)
    probe = Probe.of(setup)
    if probe.labels is not None:
        raise Refusal("K(x, ·) can be drawn only for data with one or two inputs.", "data")
    if len(point) != len(probe.shape):
        raise Refusal(f"Give one x for each of the data's {len(probe.shape)} inputs.", "x")
    x = setup.data.encoding.inputs(np.array([point]))
    with threadpool_limits(1):
        found = {
            "empirical": over_outputs(empirical_kernel(starting_network(setup), x, probe.x), 1)
        }
        if not why_no_limit(spec.model):
            found["infinite"] = infinite_kernels(spec.model, x, probe.x).ntk
    return {name: np.ascontiguousarray(k).reshape(probe.shape) for name, k in found.items()}
