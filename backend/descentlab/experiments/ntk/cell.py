"""One cell: a network, its linearisation and the infinite limit side by side, and their picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from descentlab.data.prepare import evenly
from descentlab.data.samples import Array
from descentlab.experiments.measures import linear_scores, log_spaced, mean_square
from descentlab.experiments.ntk.summary import DISTANCES, KernelFacts
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup, linear_targets, with_linear_outputs
from descentlab.experiments.study import SLICE_SECONDS, Heartbeat
from descentlab.experiments.trainers import Backend
from descentlab.experiments.views.frames import Grid
from descentlab.spec.ntk import LAZY_TRAINING, NtkSpec
from descentlab.tangent.empirical import differentiable
from descentlab.tangent.infinite import why_no_limit
from descentlab.tangent.predictors import NO_STEPS, InfiniteLimit, Linearisation, Schedule, Spectrum
from descentlab.wire import Answer, Json, Matrix, Tensor, Vector

Arrays = dict[str, Array]
Fits = dict[str, Arrays]  # outputs by predictor, then by part of the data
RECORDED = ("parameters", "sizes", "epoch", "learning_rate", "divergence")
SNAPSHOTS = 28
CURVE_POINTS = 160
PLANE_SIDE = 40
PLANE_VALUES = 10_000  # many outputs get a coarser plane
MOST_ROWS = 300
MATRIX_ROWS = 100
DIRECTIONS = 120
BAND_STDS = 2


class Picture(Answer, total=False):
    """Fits are snapshots × the probe's shape × outputs. Only some models have the limit's keys."""

    epochs: Vector
    steps: Vector
    network: Tensor
    linearized: Tensor
    infinite: Tensor
    band_low: Tensor
    band_high: Tensor
    directions: Vector
    """The ranks of the `eigenvalues` that are shown."""
    eigenvalues: Vector
    infinite_directions: Vector
    infinite_eigenvalues: Vector
    linearized_learnt: Matrix
    """The share of each direction's error that is gone: snapshots × directions."""
    network_learnt: Matrix
    kernel_before: Matrix
    kernel_after: Matrix
    kernel_infinite: Matrix


@dataclass(frozen=True, eq=False)
class Probe:
    """Where the fits are drawn: along one input, across two, or else on some held-out rows."""

    setup: Setup
    x: Array
    shape: list[int]  # of the grid, or the number of rows
    labels: Array | None = None  # of rows, where there is no grid

    @classmethod
    def of(cls, setup: Setup) -> Self:
        if grid := Grid.of(setup.data):
            side = min(PLANE_SIDE, math.isqrt(PLANE_VALUES // setup.outputs))
            side = CURVE_POINTS if grid.dimensions == 1 else side
            return cls(setup, grid.inputs(side), grid.shape(side))
        rows = setup.data.test if len(setup.data.test) else setup.data.train
        rows = rows.at(evenly(len(rows), MOST_ROWS))
        return cls(setup, rows.x, [len(rows)], rows.y)

    @property
    def is_curve(self) -> bool:
        return self.labels is None and len(self.shape) == 1

    def drawn(self, outputs: Array) -> Array:
        """Steps × rows × outputs, as steps × `shape` × what is drawn, in the page's units.

        That is the first target in the user's units, or class scores whose targets are 0 and 1.
        On rows, only the score of each row's own class is kept.
        """
        encoding, count = self.setup.data.encoding, self.setup.outputs
        with np.errstate(over="ignore", invalid="ignore"):
            if encoding.classes is None:
                values = encoding.target_units(outputs)[..., :1]
            else:
                values = (outputs + 1) / 2 if count == 1 else outputs + 1 / count
            if values.shape[-1] > 1 and self.labels is not None:
                values = np.take_along_axis(values, self.labels[None, :, None], axis=2)
            return values.reshape(len(values), *self.shape, values.shape[-1]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Trained:
    epochs: Array  # of the snapshots; the last is where the run ended
    outputs: list[Array]  # for each watched set of rows: snapshots × rows × outputs


@dataclass(frozen=True, eq=False)
class _Limit:
    """What a cell shows of the infinite limit at these epochs."""

    epochs: list[int]
    fits: Fits
    kernel: KernelFacts
    picture: Arrays


class Comparison:
    """Runs one study's cells. Those that ran equally long share the limit's factorised kernel."""

    def __init__(self, spec: NtkSpec, backend: Backend) -> None:
        self._spec, self._backend = spec, backend
        self._last_limit: _Limit | None = None

    def run(self, setup: Setup, pictured: bool, heartbeat: Heartbeat) -> tuple[Json, Arrays]:
        record, epochs, picture, fits = self._finite(setup, pictured, heartbeat)
        if not why_no_limit(self._backend.described(self._spec.model)):
            limit = self._limit(setup, epochs, heartbeat)
            record["infinite_kernel"] = limit.kernel
            fits |= limit.fits
            picture |= limit.picture if pictured else {}
        record["test_mse"] = {}
        for predictor, outputs in fits.items():
            for name, score in linear_scores(setup, outputs).items():
                record.setdefault(name, {})[predictor] = score
        return record, {name: np.ascontiguousarray(array) for name, array in picture.items()}

    def _finite(
        self, setup: Setup, pictured: bool, heartbeat: Heartbeat
    ) -> tuple[Json, Array, Arrays, Fits]:
        """The network and its linearisation."""
        data = setup.data
        run, fit = begin(setup, self._backend, heartbeat)
        probe = Probe.of(setup) if pictured else None
        trained = train(run, [probe.x, data.train.x] if probe else [], heartbeat)
        schedule = _plain_descent(setup, fit.spectrum, trained.epochs)
        fits = fits_of(fit, setup, self._spec.ridge, schedule)
        record = _facts(run, fit.spectrum, schedule) | dict.fromkeys(DISTANCES)
        end_kernel = None
        if run.status != "diverged":
            end = differentiable(run.model.network)
            fits["network"] = {part: end.logits(rows.x) for part, rows in data.parts.items()}
            end_kernel, part = end.kernel(data.train.x), "test" if len(data.test) else "train"
            apart = fits["network"][part] - fits["linearized_at_step"][part]
            record["gap"] = math.sqrt(mean_square(apart))
            record["kernel_drift"] = _drift(fit.kernel, end_kernel)
            record["weight_drift"] = _drift(fit.start.flat(), end.flat())
        picture = _network_picture(probe, trained, fit, schedule, end_kernel) if probe else {}
        return record, trained.epochs, picture, fits

    def _limit(self, setup: Setup, epochs: Array, heartbeat: Heartbeat) -> _Limit:
        if self._last_limit is None or self._last_limit.epochs != epochs.tolist():
            limit = infinite_limit(setup, heartbeat)
            schedule = _plain_descent(setup, limit.spectrum, epochs)
            fits = fits_of(limit, setup, self._spec.ridge, schedule)
            picture = _limit_picture(Probe.of(setup), limit, schedule)
            self._last_limit = _Limit(epochs.tolist(), fits, _kernel_facts(limit.spectrum), picture)
        return self._last_limit


def begin(setup: Setup, backend: Backend, heartbeat: Heartbeat) -> tuple[Run, Linearisation]:
    """An untrained network with linear outputs, and its linearisation at those very weights."""
    linear, rows = with_linear_outputs(setup), setup.data.train
    trainer = backend.trainer(linear)
    start = differentiable(trainer.network.copy())
    fit = Linearisation(start, rows.x, linear_targets(setup, rows.y), heartbeat)
    return Run(linear, trainer=trainer, rate_unit=fit.spectrum.unit_rate), fit


def train(run: Run, watched: Sequence[Array], heartbeat: Heartbeat) -> Trained:
    snapshots: dict[int, list[Array]] = {}
    # Log-spaced, because each doubling of the steps learns a further band of the spectrum.
    for epoch in (log_spaced(run.spec.training.epochs + 1, SNAPSHOTS) - 1).tolist():
        while run.status == "running" and not run.advance(epoch, SLICE_SECONDS, [epoch]):
            heartbeat()
        heartbeat()
        if run.epoch not in snapshots:
            # A run whose first cost is not finite has no settled network.
            network = run.model.network if run.epoch else run.trainer.network
            snapshots[run.epoch] = [network.logits(x) for x in watched]
    outputs = [np.array(each, np.float64) for each in zip(*snapshots.values(), strict=True)]
    return Trained(np.array(list(snapshots)), outputs)


def infinite_limit(setup: Setup, heartbeat: Heartbeat) -> InfiniteLimit:
    rows = setup.data.train
    return InfiniteLimit(setup.spec.model, rows.x, linear_targets(setup, rows.y), heartbeat)


def _plain_descent(setup: Setup, spectrum: Spectrum, epochs: Array) -> Schedule:
    """As many full-batch steps as the network takes. Only SGD's rate means the same in them."""
    training = setup.spec.training
    rated = training if training.optimizer == "sgd" else LAZY_TRAINING
    rate = rated.learning_rate * (spectrum.unit_rate if rated.relative_rate else 1)
    batches = 1 if training.batch_size == "full" else math.ceil(spectrum.rows / training.batch_size)
    return Schedule(rate, epochs * batches)


def fits_of(
    fit: Linearisation | InfiniteLimit, setup: Setup, ridge: float, schedule: Schedule = NO_STEPS
) -> Fits:
    """Of each converged predictor, and of descent at the schedule's last step, if it has any."""
    at_step = "infinite_at_step" if isinstance(fit, InfiniteLimit) else "linearized_at_step"
    last = Schedule(schedule.rate, schedule.steps[-1:])
    fits: Fits = {}
    for part, rows in setup.data.parts.items():
        converged, descent = fit.predict(rows.x, ridge, last)
        found = {at_step: descent[0], **converged} if len(descent) else converged
        for name, outputs in found.items():
            fits.setdefault(name, {})[part] = outputs
    return fits


def _facts(run: Run, spectrum: Spectrum, schedule: Schedule) -> Json:
    summary, setup = dict(run.summary()), run.setup
    return {
        "status": run.status,
        "seed": setup.spec.seed,
        "data_hash": setup.data.samples.digest,
        **{name: summary[name] for name in RECORDED},
        "steps": int(schedule.steps[-1]),
        "unstable": bool(spectrum.rank and schedule.rate >= 2 * spectrum.unit_rate),
        "kernel": _kernel_facts(spectrum),
    }


def _kernel_facts(spectrum: Spectrum) -> KernelFacts:
    return {
        "size": len(spectrum.eigenvalues),
        "rank": spectrum.rank,
        "condition": spectrum.condition,
        "largest_eigenvalue": float(spectrum.eigenvalues[0]),
    }


def _drift(before: Array, after: Array) -> float:
    """‖after − before‖ / ‖before‖."""
    size = mean_square(before)
    return math.sqrt(mean_square(after - before) / size) if size else math.nan


def _network_picture(
    probe: Probe, trained: Trained, fit: Linearisation, schedule: Schedule, end_kernel: Array | None
) -> Arrays:
    on_probe, on_train = trained.outputs
    directions = _directions(fit.spectrum)
    basis = fit.spectrum.eigenvectors[:, directions]
    with np.errstate(over="ignore", invalid="ignore"):
        errors = (fit.y - on_train).reshape(len(on_train), -1) @ basis
        network_learnt = 1 - np.divide(
            errors, errors[0], np.full_like(errors, np.nan), where=errors[0] != 0
        )
    kernels = {"kernel_before": fit.kernel, "kernel_after": end_kernel}
    return {
        "epochs": trained.epochs,
        "steps": schedule.steps,
        "network": probe.drawn(on_probe),
        "linearized": probe.drawn(fit.predict(probe.x, schedule=schedule).descent),
        "directions": directions + 1,
        "eigenvalues": fit.spectrum.eigenvalues[directions],
        "linearized_learnt": fit.spectrum.learnt(*schedule)[directions].T,
        "network_learnt": network_learnt,
        **{name: _matrix(probe, k) for name, k in kernels.items() if k is not None},
    }


def _limit_picture(probe: Probe, limit: InfiniteLimit, schedule: Schedule) -> Arrays:
    mean = limit.predict(probe.x, schedule=schedule).descent
    # With k outputs, each of the limit's eigenvalues stands for k equal ones.
    directions, outputs = _directions(limit.spectrum), probe.setup.outputs
    picture = {
        "infinite": probe.drawn(mean),
        "infinite_directions": directions * outputs + 1,
        "infinite_eigenvalues": limit.spectrum.eigenvalues[directions],
        "kernel_infinite": _matrix(probe, limit.kernels.ntk),
    }
    if probe.is_curve:
        with np.errstate(over="ignore", invalid="ignore"):
            reach = BAND_STDS * limit.spread(probe.x, schedule)[:, :, None]
            picture["band_low"] = probe.drawn(mean - reach)
            picture["band_high"] = probe.drawn(mean + reach)
    return picture


def _directions(spectrum: Spectrum) -> Array:
    """The eigen-directions that are shown: all of a few, and log-spaced ones of many."""
    if spectrum.rank <= DIRECTIONS:
        return np.arange(spectrum.rank)
    return log_spaced(spectrum.rank, DIRECTIONS) - 1


def _matrix(probe: Probe, kernel: Array) -> Array:
    """Some training rows, ordered by a lone input or else by target, so that structure shows."""
    data = probe.setup.data
    first = data.samples.x[data.train.index, 0]
    key = first if probe.is_curve else data.train.y.reshape(len(first), -1)[:, 0]
    order = np.lexsort([first, key])[evenly(len(first), MATRIX_ROWS)]
    return np.asarray(over_outputs(kernel, len(first))[np.ix_(order, order)])


def over_outputs(kernel: Array, rows: int) -> Array:
    """One number for each pair of rows: the mean of K between an output and itself."""
    outputs = len(kernel) // rows
    return np.asarray(np.einsum("ioko->ik", kernel.reshape(rows, outputs, -1, outputs)) / outputs)
