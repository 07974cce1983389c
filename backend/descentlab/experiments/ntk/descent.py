"""Train a cell's real network, and say which plain descent stands beside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.ntk.targets import linear_targets, with_linear_outputs
from descentlab.experiments.resolve import Setup, resolve_with
from descentlab.experiments.run import Run
from descentlab.experiments.study import Heartbeat
from descentlab.experiments.sweep.fit import SLICE_SECONDS
from descentlab.experiments.trainer import MakeTrainer, Trainer, engine_trainer
from descentlab.spec.ntk import LAZY_TRAINING
from descentlab.tangent.differentiable import differentiable
from descentlab.tangent.predictors import Linearisation, Schedule
from descentlab.tangent.regression import Spectrum

SNAPSHOTS = 28


@dataclass(frozen=True, eq=False)
class Trained:
    run: Run
    epochs: Array  # of the snapshots; the last is where the run ended
    outputs: list[Array]  # for each watched set of rows: snapshots × rows × outputs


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
