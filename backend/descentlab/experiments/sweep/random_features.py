"""A network whose hidden layers keep their random weights, and whose last is solved exactly."""

import numpy as np
from pydantic_core import to_jsonable_python

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.ntk.errors import scores
from descentlab.experiments.ntk.targets import linear_targets
from descentlab.experiments.resolve import Setup
from descentlab.experiments.study import Heartbeat, Json
from descentlab.experiments.sweep.fit import Fit
from descentlab.experiments.trainer import starting_network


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


def solve(setup: Setup, ridge: float, heartbeat: Heartbeat) -> Fit:
    network, parts = _solved(setup, ridge, heartbeat), setup.data.parts
    heartbeat()
    metrics = scores(setup, {part: network.logits(rows.x) for part, rows in parts.items()})
    metrics |= {f"{part}_cost": metrics[f"{part}_mse"] * setup.outputs / 2 for part in parts}
    weight = network.layers[-1].weight
    norm = float(np.linalg.norm(weight))
    return Fit(
        {"parameters": weight.size, "metrics": metrics, "weight_norm": norm},
        lambda x, y: network.logits(x) - linear_targets(setup, y),
    )


def solved_weights(setup: Setup, ridge: float) -> Json:
    """In the shape of `initial_weights`, so that an ordinary run can start from the solution."""
    weights = _solved(setup, ridge, lambda: None).weights()
    plain: Json = to_jsonable_python(weights, fallback=np.ndarray.tolist)
    return plain


def _solved(setup: Setup, ridge: float, heartbeat: Heartbeat) -> Network:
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
