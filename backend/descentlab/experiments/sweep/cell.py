"""Fit one cell of a sweep, by descent or exactly, beside any kernel predictors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.measures import Scores, curve_epochs, kept_scores, linear_scores
from descentlab.experiments.ntk.cell import fits_of
from descentlab.experiments.reports import History
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup, linear_targets
from descentlab.experiments.study import SLICE_SECONDS, Heartbeat
from descentlab.experiments.sweep.statistics import Residuals
from descentlab.experiments.trainers import Backend, starting_network
from descentlab.spec.ntk import KernelPredictor
from descentlab.spec.sweep import SweepSpec
from descentlab.tangent.empirical import Differentiable, differentiable
from descentlab.tangent.infinite import why_no_limit
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, carry_on
from descentlab.wire import Json

RECORDED = ("parameters", "metrics", "epoch", "kept_epoch", "divergence")


@dataclass(frozen=True, eq=False)
class Fit:
    record: Json
    residuals: Residuals
    curves: dict[str, Array] = field(default_factory=dict)

    @property
    def sound(self) -> bool:
        costs = (score for name, score in self.record["metrics"].items() if name.endswith("_cost"))
        finite = all(map(math.isfinite, costs))
        return finite and not self.record.get("divergence")


def fit_cell(
    setup: Setup, spec: SweepSpec, ridge: float, backend: Backend, heartbeat: Heartbeat
) -> tuple[Json, Fit]:
    record, exact = _facts(setup), spec.method == "random_features"
    run = None if exact else Run(setup, trainer=backend.trainer(setup))
    if spec.kernel_predictors:
        start = run.trainer.network if run else starting_network(setup)
        record["kernel"] = kernel_errors(setup, start, spec.kernel_predictors, ridge, heartbeat)
    fit = descend(run, heartbeat) if run else solve(setup, ridge, heartbeat)
    return record | _outcome(fit), fit


def _facts(setup: Setup) -> Json:
    data = setup.data
    facts = {"task": data.encoding.task, "sizes": data.sizes, "data_hash": data.samples.digest}
    if data.encoding.classes is not None:
        return facts
    return {**facts, "target_variance": float(data.train.y.var(axis=0).mean())}


def _outcome(fit: Fit) -> Json:
    if fit.sound:
        return {"status": "done", **fit.record}
    # The last finite scores of a run that blew up would pass for a result.
    blank = {"metrics": dict.fromkeys(fit.record["metrics"]), "weight_norm": None}
    return {"status": "diverged", **fit.record, **blank}


def descend(run: Run, heartbeat: Heartbeat) -> Fit:
    scored, pieces = curve_epochs(run.spec.training.epochs), []
    while run.status == "running":
        heartbeat()
        if len(piece := run.advance(seconds=SLICE_SECONDS, score_at=scored)):
            pieces.append(piece)
    summary, model = dict(run.summary()), run.kept
    summary["metrics"] = kept_scores(run.setup, run.summary()["metrics"], run.kept_logits())
    return Fit(
        {name: summary[name] for name in RECORDED} | {"weight_norm": model.network.weight_norm()},
        lambda x, y: model.outputs(x) - run.setup.targets(y),
        History.join(pieces).to_arrays(),
    )


def solve(setup: Setup, ridge: float, heartbeat: Heartbeat) -> Fit:
    network, parts = solved_network(setup, ridge, heartbeat), setup.data.parts
    heartbeat()
    metrics = linear_scores(setup, {part: network.logits(rows.x) for part, rows in parts.items()})
    metrics |= {f"{part}_cost": metrics[f"{part}_mse"] * setup.outputs / 2 for part in parts}
    weight = network.layers[-1].weight
    norm = float(np.linalg.norm(weight))
    return Fit(
        {"parameters": weight.size, "metrics": metrics, "weight_norm": norm},
        lambda x, y: network.logits(x) - linear_targets(setup, y),
    )


def solved_network(setup: Setup, ridge: float, heartbeat: Heartbeat = carry_on) -> Network:
    """The starting network, with its last layer fitted exactly."""
    network, train = starting_network(setup), setup.data.train
    last = network.layers[-1]
    features = _features(network, train.x, heartbeat)
    features *= last.weight_scale
    last.weight[:] = least_squares(features, linear_targets(setup, train.y), ridge).T
    last.bias[:] = 0
    return network


def _features(network: Network, x: Array, heartbeat: Heartbeat) -> Array:
    features = np.empty((len(x), network.architecture.sizes[-2]))
    block = network.architecture.block_rows
    for start in range(0, len(x), block):
        heartbeat()
        features[start : start + block] = network.trace(x[start : start + block])[-2].a
    return features


def least_squares(features: Array, targets: Array, ridge: float) -> Array:
    """The smallest w that minimises ‖Φw − y‖² + ridge ‖w‖².

    ΦᵀΦ would square the condition number, which is at its worst just where the peak is.
    """
    wide = features.shape[0] < features.shape[1]
    # LAPACK is much faster on a tall matrix.
    left, singular, right = np.linalg.svd(features.T if wide else features, full_matrices=False)
    u, v = (right.T, left) if wide else (left, right.T)
    counts = singular > singular[0] * max(features.shape) * np.finfo(float).eps
    gains = np.divide(singular, singular**2 + ridge, out=np.zeros(len(singular)), where=counts)
    return np.asarray(v @ (gains[:, None] * (u.T @ targets)))


def kernel_errors(
    setup: Setup,
    start: Network | Differentiable,
    predictors: Sequence[KernelPredictor],
    ridge: float,
    heartbeat: Heartbeat,
) -> dict[str, Scores]:
    """Each converged predictor's scores, with its kernel's `rank` and `condition`.

    `start` is the untrained network. `infinite` is left out where the model has no such limit.
    """
    x, y = setup.data.train.x, linear_targets(setup, setup.data.train.y)

    def errors(fit: Linearisation | InfiniteLimit) -> dict[str, Scores]:
        kernel = {"rank": fit.spectrum.rank, "condition": fit.spectrum.condition}
        fits = fits_of(fit, setup, ridge).items()
        return {name: linear_scores(setup, f) | kernel for name, f in fits if name in predictors}

    found: dict[str, Scores] = {}
    with threadpool_limits(1):
        if set(predictors) - {"infinite"}:
            found |= errors(Linearisation(differentiable(start), x, y, heartbeat))
        has_limit = isinstance(start, Network) and not why_no_limit(setup.spec.model)
        if "infinite" in predictors and has_limit:
            found |= errors(InfiniteLimit(setup.spec.model, x, y, heartbeat))
    return found
