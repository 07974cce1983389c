"""One cell: a network, its linearisation and the infinite limit, trained side by side."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.experiments.measures import Scores, mean_square, scores
from descentlab.experiments.ntk.picture import Probe, Trained, limit_picture, network_picture
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup, linear_targets, resolve_with, with_linear_outputs
from descentlab.experiments.study import SLICE_SECONDS, Cell, Heartbeat
from descentlab.experiments.trainers.native import MakeTrainer, Trainer, engine_trainer
from descentlab.spec.ntk import LAZY_TRAINING, KernelPredictor, NtkSpec
from descentlab.spec.refusal import Refusal
from descentlab.tangent.differentiable import differentiable
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, Schedule, carry_on
from descentlab.tangent.regression import Spectrum
from descentlab.tangent.theory import why_no_limit
from descentlab.wire import Json

Fits = dict[str, dict[str, Array]]  # outputs by predictor, then by part of the data
SNAPSHOTS = 28
NAMES = ("network", *get_args(KernelPredictor))


@dataclass(frozen=True, eq=False)
class _Limit:
    """What a cell shows of the infinite limit, and all that this depends on."""

    key: tuple[Any, ...]
    fits: Fits
    kernel: Json
    picture: dict[str, Array]


class CellRunner:
    def __init__(self, make_trainer: MakeTrainer | None) -> None:
        self._make_trainer = make_trainer
        self._last_limit: _Limit | None = None

    def run(self, spec: NtkSpec, index: int, setup: Setup, heartbeat: Heartbeat) -> Cell:
        with threadpool_limits(1):
            record, epochs, picture, fits = self._finite(spec, index, setup, heartbeat)
            if not self._make_trainer and not why_no_limit(spec.model):
                limit = self._limit(spec, setup, epochs, heartbeat)
                record["infinite_kernel"] = limit.kernel
                fits |= limit.fits
                picture |= limit.picture if picture else {}
        errors = _by_score({name: scores(setup, parts) for name, parts in fits.items()})
        return Cell(index, _without_infinities(record | errors), picture)

    def _finite(
        self, spec: NtkSpec, index: int, setup: Setup, heartbeat: Heartbeat
    ) -> tuple[Json, Array, dict[str, Array], Fits]:
        """The network and its linearisation. Only a width's first trial is pictured."""
        trial, width = spec.place(index)
        data = setup.data
        trainer, fit = begin(setup, self._make_trainer, heartbeat)
        probe = Probe.of(setup) if trial == 0 else None
        watched = [probe.x, data.train.x] if probe else []
        trained = train(setup, trainer, fit.spectrum, watched, heartbeat)
        schedule = plain_descent(setup, fit.spectrum, trained.epochs)
        fits = _fits(fit, "linearized_at_step", setup, spec.ridge, schedule)
        record = {
            "index": index,
            "width": width,
            "trial": trial,
            **_facts(setup, trained, fit.spectrum, schedule),
        }
        end_kernel, blank = None, dict.fromkeys(("gap", "kernel_drift", "weight_drift"))
        if trained.run.status == "diverged":
            record |= blank
        else:
            end = differentiable(trained.run.model.network)
            fits["network"] = {part: end.logits(rows.x) for part, rows in data.parts.items()}
            end_kernel, part = end.kernel(data.train.x), "test" if len(data.test) else "train"
            apart = fits["network"][part] - fits["linearized_at_step"][part]
            record["gap"] = math.sqrt(mean_square(apart))
            record["kernel_drift"] = _drift(fit.kernel, end_kernel)
            record["weight_drift"] = _drift(fit.start.flat(), end.flat())
        picture = network_picture(probe, trained, fit, schedule, end_kernel) if probe else {}
        return record, trained.epochs, picture, fits

    def _limit(self, spec: NtkSpec, setup: Setup, epochs: Array, heartbeat: Heartbeat) -> _Limit:
        """Cells that ran equally long share it, so a worker factorises its kernel once."""
        key = (setup.data, spec.model, spec.training, spec.ridge, epochs.tolist())
        if self._last_limit is None or self._last_limit.key != key:
            rows = setup.data.train
            limit = InfiniteLimit(spec.model, rows.x, linear_targets(setup, rows.y), heartbeat)
            schedule = plain_descent(setup, limit.spectrum, epochs)
            fits = _fits(limit, "infinite_at_step", setup, spec.ridge, schedule)
            picture = limit_picture(Probe.of(setup), limit, schedule)
            self._last_limit = _Limit(key, fits, _kernel_facts(limit.spectrum), picture)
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


def _facts(setup: Setup, trained: Trained, spectrum: Spectrum, schedule: Schedule) -> Json:
    summary = trained.run.summary()
    return {
        "status": trained.run.status,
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


def _kernel_facts(spectrum: Spectrum) -> Json:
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


def _by_score(by_predictor: Mapping[str, Scores]) -> Json:
    by_score: Json = {"test_mse": {}}
    for predictor, found in by_predictor.items():
        for score, value in found.items():
            by_score.setdefault(score, {})[predictor] = value
    return by_score


def _without_infinities(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_infinities(inner) for name, inner in value.items()}
    return None if isinstance(value, float) and not np.isfinite(value) else value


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


def begin(
    setup: Setup, make_trainer: MakeTrainer | None, heartbeat: Heartbeat
) -> tuple[Trainer, Linearisation]:
    """An untrained network with linear outputs, and its linearisation at those very weights."""
    trainer, rows = (make_trainer or engine_trainer)(with_linear_outputs(setup)), setup.data.train
    start = differentiable(trainer.network.copy())
    return trainer, Linearisation(start, rows.x, linear_targets(setup, rows.y), heartbeat)


def train(
    setup: Setup,
    trainer: Trainer,
    spectrum: Spectrum,
    watched: Sequence[Array],
    heartbeat: Heartbeat,
) -> Trained:
    """`spectrum` is that of the trainer's starting kernel, which sets a relative rate."""
    spec = setup.spec
    if spec.training.relative_rate:
        rate = spec.training.learning_rate * spectrum.unit_rate
        spec = spec.with_settings({"training.learning_rate": rate, "training.relative_rate": False})
    run = Run(resolve_with(spec, with_linear_outputs(setup).data), make_trainer=lambda _: trainer)
    snapshots: dict[int, list[Array]] = {}
    for epoch in snapshot_epochs(spec.training.epochs):
        while run.status == "running" and not run.advance(epoch, SLICE_SECONDS, [epoch]):
            heartbeat()
        heartbeat()
        if run.epoch not in snapshots:
            # A run whose first cost is not finite has no settled network.
            network = run.model.network if run.epoch else trainer.network
            snapshots[run.epoch] = [network.logits(x) for x in watched]
    outputs = [np.array(each, np.float64) for each in zip(*snapshots.values(), strict=True)]
    return Trained(run, np.array(list(snapshots)), outputs)


def predictor(
    setup: Setup, name: str, ridge: float, make_trainer: MakeTrainer | None
) -> Callable[[Array], Array]:
    if name not in NAMES:
        raise Refusal(f"Choose one of {', '.join(NAMES)}.", "predictor")
    fit: InfiniteLimit | Linearisation
    with threadpool_limits(1):
        if name == "infinite":
            if reason := why_no_limit(None if make_trainer else setup.spec.model):
                raise Refusal(reason, "predictor")
            rows = setup.data.train
            fit = InfiniteLimit(setup.spec.model, rows.x, linear_targets(setup, rows.y))
        else:
            trainer, fit = begin(setup, make_trainer, carry_on)
        if name == "network":
            run = train(setup, trainer, fit.spectrum, [], carry_on).run
            if run.status == "diverged":
                raise Refusal(
                    "This network diverged. Choose another, or lower the rate.", "predictor"
                )
            return differentiable(run.model.network).logits
    return lambda x: fit.predict(x, ridge).converged[name]
