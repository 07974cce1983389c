"""One cell: a network, its linearisation and the infinite limit, trained side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.measures import linear_scores, mean_square
from descentlab.experiments.ntk.picture import Probe, Trained, limit_picture, network_picture
from descentlab.experiments.ntk.summary import DISTANCES, KernelFacts
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup, linear_targets, with_linear_outputs
from descentlab.experiments.study import SLICE_SECONDS, Heartbeat
from descentlab.experiments.trainers import Backend
from descentlab.spec.ntk import LAZY_TRAINING, NtkSpec
from descentlab.tangent.empirical import differentiable
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, Schedule, Spectrum
from descentlab.tangent.theory import why_no_limit
from descentlab.wire import Json

Fits = dict[str, dict[str, Array]]  # outputs by predictor, then by part of the data
Arrays = dict[str, Array]
SNAPSHOTS = 28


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
        return record, picture

    def _finite(
        self, setup: Setup, pictured: bool, heartbeat: Heartbeat
    ) -> tuple[Json, Array, Arrays, Fits]:
        """The network and its linearisation."""
        data = setup.data
        run, fit = begin(setup, self._backend, heartbeat)
        probe = Probe.of(setup) if pictured else None
        trained = train(run, [probe.x, data.train.x] if probe else [], heartbeat)
        schedule = plain_descent(setup, fit.spectrum, trained.epochs)
        fits = _fits(fit, "linearized_at_step", setup, self._spec.ridge, schedule)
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
        picture = network_picture(probe, trained, fit, schedule, end_kernel) if probe else {}
        return record, trained.epochs, picture, fits

    def _limit(self, setup: Setup, epochs: Array, heartbeat: Heartbeat) -> _Limit:
        if self._last_limit is None or self._last_limit.epochs != epochs.tolist():
            limit = infinite_limit(setup, heartbeat)
            schedule = plain_descent(setup, limit.spectrum, epochs)
            fits = _fits(limit, "infinite_at_step", setup, self._spec.ridge, schedule)
            picture = limit_picture(Probe.of(setup), limit, schedule)
            self._last_limit = _Limit(epochs.tolist(), fits, _kernel_facts(limit.spectrum), picture)
        return self._last_limit


def _fits(
    fit: Linearisation | InfiniteLimit, at_step: str, setup: Setup, ridge: float, schedule: Schedule
) -> Fits:
    fits: Fits = {}
    for part, rows in setup.data.parts.items():
        converged, descent = fit.predict(
            rows.x, ridge, Schedule(schedule.rate, schedule.steps[-1:])
        )
        for name, outputs in {at_step: descent[0], **converged}.items():
            fits.setdefault(name, {})[part] = outputs
    return fits


def _facts(run: Run, spectrum: Spectrum, schedule: Schedule) -> Json:
    summary, setup = dict(run.summary()), run.setup
    return {
        "status": run.status,
        "seed": setup.spec.seed,
        "data_hash": setup.data.samples.digest,
        **{
            name: summary[name]
            for name in ("parameters", "sizes", "epoch", "learning_rate", "divergence")
        },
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


def snapshot_epochs(epochs: int) -> list[int]:
    """Log-spaced, because each doubling of the steps learns a further band of the spectrum."""
    spaced = np.geomspace(1, epochs + 1, SNAPSHOTS).round().astype(int) - 1
    return sorted(set(spaced.tolist()))


def plain_descent(setup: Setup, spectrum: Spectrum, epochs: Array) -> Schedule:
    """As many full-batch steps as the network takes. Only SGD's rate means the same in them."""
    training = setup.spec.training
    rated = training if training.optimizer == "sgd" else LAZY_TRAINING
    rate = rated.learning_rate * (spectrum.unit_rate if rated.relative_rate else 1)
    batches = 1 if training.batch_size == "full" else math.ceil(spectrum.rows / training.batch_size)
    return Schedule(rate, epochs * batches)


def infinite_limit(setup: Setup, heartbeat: Heartbeat) -> InfiniteLimit:
    rows = setup.data.train
    return InfiniteLimit(setup.spec.model, rows.x, linear_targets(setup, rows.y), heartbeat)


def begin(setup: Setup, backend: Backend, heartbeat: Heartbeat) -> tuple[Run, Linearisation]:
    """An untrained network with linear outputs, and its linearisation at those very weights."""
    linear, rows = with_linear_outputs(setup), setup.data.train
    trainer = backend.trainer(linear)
    start = differentiable(trainer.network.copy())
    fit = Linearisation(start, rows.x, linear_targets(setup, rows.y), heartbeat)
    return Run(linear, trainer=trainer, rate_unit=fit.spectrum.unit_rate), fit


def train(run: Run, watched: Sequence[Array], heartbeat: Heartbeat) -> Trained:
    snapshots: dict[int, list[Array]] = {}
    for epoch in snapshot_epochs(run.spec.training.epochs):
        while run.status == "running" and not run.advance(epoch, SLICE_SECONDS, [epoch]):
            heartbeat()
        heartbeat()
        if run.epoch not in snapshots:
            # A run whose first cost is not finite has no settled network.
            network = run.model.network if run.epoch else run.trainer.network
            snapshots[run.epoch] = [network.logits(x) for x in watched]
    outputs = [np.array(each, np.float64) for each in zip(*snapshots.values(), strict=True)]
    return Trained(run, np.array(list(snapshots)), outputs)
