"""A finite network's tangent kernel, K(x, x′) = ∇f(x)·∇f(x′), where f is the last layer's z.

A weight's derivative is δ aᵀ, so a layer adds (δ·δ′)(s² a·a′ + β²), and no Jacobian is needed.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.spec.ntk import check_kernel_size
from descentlab.tangent.blocks import fill_by_tiles
from descentlab.tangent.lanczos import top_eigenvalue
from descentlab.tangent.products import block_rows, kernel_times
from descentlab.tangent.protocol import Differentiable

TILE = 2048  # rows × outputs along a tile's side
QUICKER_TO_BUILD = 512  # up to this size, a kernel costs less than a few products with it


class _Term(NamedTuple):
    """A share of the kernel: (δ·δ′)(weight_scale² a·a′ + bias_scale²), or δ·δ′ with no `a`."""

    delta: Array  # (rows × outputs) × units
    a: Array | None = None  # rows × units of the layer before
    weight_scale: float = 0
    bias_scale: float = 0


def in_float64(network: Network) -> Network:
    return network if network.architecture.dtype == "float64" else network.astype("float64")


def empirical_kernel(network: Network, x: Array, x2: Array | None = None) -> Array:
    """In float64. With k outputs, row i's output o has the index i·k + o."""
    network, outputs = in_float64(network), network.architecture.outputs
    kernel = np.empty((len(x) * outputs, len(x if x2 is None else x2) * outputs))
    rows = min(TILE, block_rows(network)) // outputs
    with np.errstate(over="ignore", invalid="ignore"):
        fill_by_tiles(kernel, x, x2, rows, partial(_terms, network), _tile)
    return kernel


def largest_eigenvalue(network: Network | Differentiable, x: Array) -> float:
    """λmax of the kernel on `x`. For the engine's networks, memory grows only as the rows do."""
    with threadpool_limits(1), np.errstate(over="ignore", invalid="ignore"):
        if isinstance(network, Network):
            size = len(x) * network.architecture.outputs
            if size > QUICKER_TO_BUILD:
                return top_eigenvalue(partial(kernel_times, in_float64(network), x), size)
            kernel = empirical_kernel(network, x)
        else:
            check_kernel_size(len(x), network.logits(x[:1]).size)
            kernel = network.kernel(x)
        return top_eigenvalue(kernel.dot, len(kernel))


def _terms(network: Network, x: Array) -> list[_Term]:
    """One backward pass for each output, with ∂f/∂z = 1 at that output."""
    first, *others = np.eye(network.architecture.outputs)
    terms = _output_terms(network, x, first)
    if not others:
        return terms
    deltas = [np.repeat(term.delta[:, None], len(first), axis=1) for term in terms]
    for output, chosen in enumerate(others, 1):
        for delta, term in zip(deltas, _output_terms(network, x, chosen), strict=True):
            delta[:, output] = term.delta
    return [
        term._replace(delta=delta.reshape(-1, delta.shape[2]))
        for term, delta in zip(terms, deltas, strict=True)
    ]


def _output_terms(network: Network, x: Array, chosen: Array) -> list[_Term]:
    trace = network.trace(x, np.tile(chosen, (len(x), 1)))
    terms = [
        _Term(after.delta, before.a, layer.weight_scale, layer.bias_scale)
        for layer, before, after in zip(network.layers, trace, trace[1:], strict=False)
    ]
    for layer in trace:
        if layer.normal is not None and layer.shift_delta is not None:
            terms += [_Term(layer.shift_delta), _Term(layer.shift_delta * layer.normal)]
    return terms


def _tile(top: list[_Term], side: list[_Term]) -> Array:
    tile = np.zeros((len(top[0].delta), len(side[0].delta)))
    for one, other in zip(top, side, strict=True):
        share = one.delta @ other.delta.T
        if one.a is not None and other.a is not None:
            inputs = one.a @ other.a.T
            inputs *= one.weight_scale**2
            inputs += one.bias_scale**2
            by_row = share.reshape(len(one.a), -1, len(other.a), len(share) // len(one.a))
            by_row *= inputs[:, None, :, None]
        tile += share
    return tile
