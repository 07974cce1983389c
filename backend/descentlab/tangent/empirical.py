"""A finite network's tangent kernel, K(x, x′) = ∇f(x)·∇f(x′), where f is the last layer's z.

Each layer gives its derivatives as terms. A weight's is δ aᵀ, so its term adds
(δ·δ′)(s² a·a′ + β²), and neither the kernel nor a product with it needs the Jacobian J = ∂f/∂w.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.engine.layers.base import Term
from descentlab.engine.network import Network
from descentlab.spec.ntk import check_kernel_size
from descentlab.tangent.blocks import blocks, fill_by_tiles

TILE = 2048  # rows × outputs along a tile's side
BLOCK_NUMBERS = 2**24  # held in one block's values
QUICKER_TO_BUILD = 512  # up to this size, a kernel costs less than a few products with it
MOST_STEPS, TOLERANCE = 200, 1e-8  # of Lanczos's iteration


class Differentiable(Protocol):
    """All that the predictors ask of a network, whether the engine's or a custom one.

    It is in evaluation mode. `x` is floats or pixel bytes; results are float64.
    """

    def logits(self, x: Array) -> Array:
        """f(x), rows × outputs."""

    def flat(self) -> Array:
        """Every trainable parameter, w."""

    def kernel(self, x: Array, x2: Array | None = None) -> Array:
        """∇f(x)·∇f(x2). With k outputs, row i's output o has the index i·k + o."""

    def along_weights(self, x: Array) -> Array:
        """∇f(x)·w, rows × outputs."""


class _Native:
    def __init__(self, network: Network) -> None:
        self._network = _in_float64(network)

    def logits(self, x: Array) -> Array:
        return self._network.logits(x)

    def flat(self) -> Array:
        return self._network.flat()

    def kernel(self, x: Array, x2: Array | None = None) -> Array:
        return empirical_kernel(self._network, x, x2)

    def along_weights(self, x: Array) -> Array:
        return _change_along(self._network, x, self._network)


def differentiable(network: Network | Differentiable) -> Differentiable:
    """It may share the network's parameters, so copy a network that will train on."""
    return _Native(network) if isinstance(network, Network) else network


def _in_float64(network: Network) -> Network:
    return network if network.architecture.dtype == "float64" else network.astype("float64")


def empirical_kernel(network: Network, x: Array, x2: Array | None = None) -> Array:
    """In float64. With k outputs, row i's output o has the index i·k + o."""
    network, outputs = _in_float64(network), network.architecture.outputs
    kernel = np.empty((len(x) * outputs, len(x if x2 is None else x2) * outputs))
    rows = min(TILE, BLOCK_NUMBERS // network.architecture.row_work) // outputs
    with np.errstate(over="ignore", invalid="ignore"):
        fill_by_tiles(kernel, x, x2, rows, partial(_terms, network), _tile)
    return kernel


def _terms(network: Network, x: Array) -> list[Term]:
    """One backward pass for each output, with ∂f/∂z = 1 at that output.

    Each `delta` is then (rows × outputs) × units.
    """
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


def _output_terms(network: Network, x: Array, chosen: Array) -> list[Term]:
    terms = network.terms(x, np.tile(chosen, (len(x), 1)))
    return sorted(terms, key=lambda term: term.a is None)  # the sum's last bits rest on this order


def _tile(top: list[Term], side: list[Term]) -> Array:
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


def kernel_times(network: Network, x: Array, vector: Array) -> Array:
    """K v = J (Jᵀ v), for a network in float64."""
    return _change_along(network, x, _pulled_back(network, x, vector.reshape(len(x), -1))).ravel()


def _change_along(network: Network, x: Array, direction: Network) -> Array:
    """J u: how fast the outputs change as the parameters move along `direction`."""
    change = np.empty((len(x), network.architecture.outputs))
    for block in blocks(len(x), network.architecture.block_rows):
        change[block] = network.change(x[block], direction)
    return change


def _pulled_back(network: Network, x: Array, output_delta: Array) -> Network:
    """Jᵀ v, in the shape of a network."""
    total = Network(network.architecture)
    sums = total.named()
    for block in blocks(len(x), network.architecture.block_rows):
        for term in network.terms(x[block], output_delta[block]):
            last = sums[term.names[-1]]
            last += term.bias_scale * term.delta.sum(axis=0).reshape(last.shape)
            if term.a is not None:
                sums[term.names[0]].T[:] += term.a.T @ (term.weight_scale * term.delta)
    return total


def largest_eigenvalue(network: Network | Differentiable, x: Array) -> float:
    """λmax of the kernel on `x`. For the engine's networks, memory grows only as the rows do."""
    with threadpool_limits(1), np.errstate(over="ignore", invalid="ignore"):
        if isinstance(network, Network):
            size = len(x) * network.architecture.outputs
            if size > QUICKER_TO_BUILD:
                return _top_eigenvalue(partial(kernel_times, _in_float64(network), x), size)
            kernel = empirical_kernel(network, x)
        else:
            check_kernel_size(len(x), network.logits(x[:1]).size)
            kernel = network.kernel(x)
        return _top_eigenvalue(kernel.dot, len(kernel))


def _top_eigenvalue(times: Callable[[Array], Array], size: int) -> float:
    """Lanczos's iteration on a kernel's products, from a fixed start. Infinite if they overflow.

    ARPACK would take twenty products at the least, and restart at random on a kernel of low rank.
    """
    vector = np.random.default_rng(0).standard_normal(size)
    vector /= np.linalg.norm(vector)
    carried = np.zeros(size)
    tridiagonal = np.zeros((MOST_STEPS + 1, MOST_STEPS + 1))
    for step in range(MOST_STEPS):
        rest = times(vector) - carried
        tridiagonal[step, step] = vector @ rest
        rest -= tridiagonal[step, step] * vector
        tridiagonal[step + 1, step] = length = float(np.linalg.norm(rest))
        if not math.isfinite(length):
            return math.inf
        values, vectors = np.linalg.eigh(tridiagonal[: step + 1, : step + 1])
        if length * abs(vectors[-1, -1]) <= TOLERANCE * abs(values[-1]):
            break
        carried, vector = length * vector, rest / length
    return float(values[-1])
