"""The kernels of an infinitely wide network, layer by layer.

The NNGP kernel Σ is the covariance of a unit's z over starting weights, and Θ is the tangent
kernel. With σw = `weight_std` and β = `bias_std`, each layer maps
Σ to σw² E[σ(u)σ(v)] + β², and Θ to the new Σ plus σw² E[σ′(u)σ′(v)] Θ. Those two moments, of
jointly Gaussian u and v with mean zero, are all that an infinitely wide layer passes on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.activations import LEAK
from descentlab.engine.layers.norm import EPSILON
from descentlab.spec.model import Activation, HiddenLayer, Model
from descentlab.spec.training import Training
from descentlab.tangent.blocks import fill_by_tiles

Moments = tuple[Array, Array]  # E[σ(u)σ(v)] and E[σ′(u)σ′(v)]
TILE = 128  # rows along a tile's side: its many temporaries stay in the cache
# tanh z is an average of erf(a z) over scales a. This quadrature rule for that average, a least
# squares fit, is within 1.5e-7 of tanh and of its slope at every z. Nodes in z itself would step
# over the bend of tanh once the inputs are large.
TANH_RULE = (
    (0.36829811374, 0.00562668362),
    (0.49059272115, 0.07235872741),
    (0.64561875762, 0.23674151103),
    (0.84590581987, 0.34723006913),
    (1.10162682239, 0.25468817905),
    (1.42838229337, 0.07775383634),
    (1.86638533638, 0.00560099342),
)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Pairs (u, v), by their variances and covariance. The three broadcast together."""

    var_u: Array
    var_v: Array
    cov: Array

    @cached_property
    def determinant(self) -> Array:
        """Exactly zero for a row paired with itself or its duplicate.

        ReLU's moments take its square root, which would turn rounding of 1e-16 into 1e-8.
        """
        both = self.var_u * self.var_v
        determinant = both - self.cov**2
        return np.where(determinant < 64 * np.finfo(float).eps * both, 0, determinant)


class InfiniteKernels(NamedTuple):
    """For one output. Outputs are independent in the limit, and share these."""

    nngp: Array
    ntk: Array


class _Rows(NamedTuple):
    x: Array
    variances: list[Array]  # Σ(x, x) at each hidden layer


def infinite_kernels(model: Model, x: Array, x2: Array | None = None) -> InfiniteKernels:
    """For a model that has a limit: see `why_no_limit`."""
    layers = model.layers

    def tile(top: _Rows, side: _Rows) -> Array:
        nngp = ntk = _first_covariance(model, top.x @ side.x.T / x.shape[1])
        for layer, var_u, var_v in zip(layers, top.variances, side.variances, strict=False):
            nngp, ntk = _next(model, layer, Gaussians(var_u[:, None], var_v, nngp), ntk)
        return np.stack([nngp, ntk])

    kernels = np.empty((2, len(x), len(x if x2 is None else x2)))
    with np.errstate(over="ignore", invalid="ignore"):
        fill_by_tiles(kernels, x, x2, TILE, lambda rows: _described(model, layers, rows), tile)
    return InfiniteKernels(*kernels)


def _described(model: Model, layers: list[HiddenLayer], x: Array) -> _Rows:
    x = x / 255 if x.dtype == np.uint8 else np.asarray(x, np.float64)
    variances = [_first_covariance(model, (x * x).mean(axis=1))]
    for layer in layers[:-1]:
        own = variances[-1]
        variances.append(_next(model, layer, Gaussians(own, own, own), own)[0])
    return _Rows(x, variances)


def _first_covariance(model: Model, mean_product: Array) -> Array:
    return model.weight_std**2 * mean_product + model.bias_std**2


def _next(model: Model, layer: HiddenLayer, z: Gaussians, ntk: Array) -> tuple[Array, Array]:
    if layer.layer_norm:
        # Across endless units, z has mean 0 and variance Σ(x, x). The shift and gain add 1 + Σ.
        var_u, var_v = z.var_u + EPSILON, z.var_v + EPSILON
        stds = np.sqrt(var_u * var_v)
        z = Gaussians(z.var_u / var_u, z.var_v / var_v, z.cov / stds)
        ntk = ntk / stds + 1 + z.cov
    values, slopes = MOMENTS[layer.activation or model.activation](z)
    nngp = model.weight_std**2 * values + model.bias_std**2
    return nngp, nngp + model.weight_std**2 * slopes * ntk


def _leaky_relu(pair: Gaussians, leak: float) -> Moments:
    root = np.sqrt(pair.determinant)
    both_on = np.arctan2(root, -pair.cov) / (2 * np.pi)
    relu = root / (2 * np.pi) + pair.cov * both_on
    return (1 - leak) ** 2 * relu + leak * pair.cov, (1 - leak) ** 2 * both_on + leak


def _erf(pair: Gaussians, a: float = 1, b: float = 1) -> Moments:
    """The moments of erf(a u) with erf(b v)."""
    root = np.sqrt(
        pair.determinant + (0.5 + a * a * pair.var_u + b * b * pair.var_v) / (2 * (a * b) ** 2)
    )
    return 2 / np.pi * np.arctan(pair.cov / root), 2 / np.pi / root


def _tanh(pair: Gaussians, scale: float = 1) -> Moments:
    """The moments of tanh(scale × z)."""
    values, slopes = np.zeros_like(pair.cov), np.zeros_like(pair.cov)
    for (a, a_weight), (b, b_weight) in product(TANH_RULE, repeat=2):
        value, slope = _erf(pair, a * scale, b * scale)
        values += a_weight * b_weight * value
        slopes += a_weight * b_weight * slope
    return values, slopes


def _sigmoid(pair: Gaussians) -> Moments:
    values, slopes = _tanh(pair, 0.5)
    return (1 + values) / 4, slopes / 4


def _gelu(pair: Gaussians) -> Moments:
    cov, both = pair.cov, pair.var_u * pair.var_v
    padded = (1 + pair.var_u) * (1 + pair.var_v)
    square = 1 + pair.var_u + pair.var_v + pair.determinant
    root = np.sqrt(square)
    both_on = np.arctan2(root, -cov) / (2 * np.pi)
    values = cov * both_on + (cov**2 + both * square) / (2 * np.pi * padded * root)
    slopes = both_on + cov * (1 / square + (1 - both) / padded + 1) / (2 * np.pi * root)
    return values, slopes


def _sine(pair: Gaussians) -> Moments:
    mean_variance = (pair.var_u + pair.var_v) / 2
    alike = np.exp(np.minimum(pair.cov - mean_variance, 0))
    opposed = np.exp(np.minimum(-pair.cov - mean_variance, 0))
    return (alike - opposed) / 2, (alike + opposed) / 2


MOMENTS: dict[Activation, Callable[[Gaussians], Moments]] = {
    "sigmoid": _sigmoid,
    "tanh": _tanh,
    "relu": partial(_leaky_relu, leak=0),
    "leaky_relu": partial(_leaky_relu, leak=LEAK),
    "gelu": _gelu,
    "erf": _erf,
    "sine": _sine,
    "linear": partial(_leaky_relu, leak=1),
}


def why_no_limit(model: Model | None) -> str | None:
    """None if the kernel tends to one fixed kernel with width. A custom network has no `model`."""
    if model is None:
        return "The infinite-width limit is known only for dense networks given as layer lists."
    if model.parameterization != "ntk":
        return (
            "In the standard parameterization the kernel grows with the width, so it has no "
            "infinite-width limit. The NTK parameterization has one."
        )
    if model.input_norm:
        return (
            "Input normalisation has a few parameters whose share of the kernel stays random at "
            "any width, so there is no one infinite-width limit."
        )
    return None


def departures(model: Model | None, training: Training) -> list[str]:
    """Each way in which a set-up leaves the regime. A custom network has no `model`."""
    dropout = training.dropout or (model and any(layer.dropout for layer in model.layers))
    checks = (
        (model is None, "The network is a custom one, whose scaling with width is not known."),
        (
            model and model.parameterization != "ntk",
            "The parameterization is the standard one, whose kernel grows with the width.",
        ),
        (
            model and model.input_norm,
            "The input is normalised, and that layer stays narrow, so its parameters move.",
        ),
        (
            training.cost != "quadratic",
            "The network minimises a cross-entropy, while its linearisation fits the quadratic "
            "cost. The network's errors are those of its logits.",
        ),
        (
            training.optimizer != "sgd",
            f"The network uses {training.optimizer.title()}, while its linearisation takes "
            "plain steps at half of n/λmax.",
        ),
        (
            training.batch_size != "full",
            "The network steps on batches, while its linearisation takes as many full steps.",
        ),
        (
            training.l1 or training.l2,
            "The network's weights are penalised, and only the network's.",
        ),
        (dropout, "The network trains with dropout, and its linearisation without."),
    )
    return [words for applies, words in checks if applies]
