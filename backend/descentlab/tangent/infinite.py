"""The kernels of an infinitely wide network, layer by layer.

The NNGP kernel Σ is the covariance of a unit's z over starting weights, and Θ is the tangent
kernel. With σw = `weight_std` and β = `bias_std`, each layer maps
Σ to σw² E[σ(u)σ(v)] + β², and Θ to the new Σ plus σw² E[σ′(u)σ′(v)] Θ.
"""

from typing import NamedTuple

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.normalisation import EPSILON
from descentlab.spec.model import HiddenLayer, Model
from descentlab.tangent.blocks import fill_by_tiles
from descentlab.tangent.moments import MOMENTS, Gaussians

TILE = 128  # rows along a tile's side: its many temporaries stay in the cache


class InfiniteKernels(NamedTuple):
    """For one output. Outputs are independent in the limit, and share these."""

    nngp: Array
    ntk: Array


class _Rows(NamedTuple):
    x: Array
    variances: list[Array]  # Σ(x, x) at each hidden layer


def infinite_kernels(model: Model, x: Array, x2: Array | None = None) -> InfiniteKernels:
    """For a model that has a limit: see `descentlab.tangent.theory.why_no_limit`."""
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
