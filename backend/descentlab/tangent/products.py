"""Products with the Jacobian J = ∂f/∂w, for any number of rows. Networks here are float64."""

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.network import LayerParameters, LayerTrace, Network, Norm
from descentlab.engine.normalisation import EPSILON
from descentlab.tangent.blocks import blocks

BLOCK_NUMBERS = 2**24  # held in one block's trace


def block_rows(network: Network) -> int:
    return BLOCK_NUMBERS // network.architecture.row_work


def kernel_times(network: Network, x: Array, vector: Array) -> Array:
    """K v = J (Jᵀ v)."""
    return change_along(network, x, _pulled_back(network, x, vector.reshape(len(x), -1))).ravel()


def change_along(network: Network, x: Array, direction: Network) -> Array:
    """J u: how fast the outputs change as the parameters move along `direction`."""
    change = np.empty((len(x), network.architecture.outputs))
    for block in blocks(len(x), network.architecture.block_rows):
        change[block] = _pushed_forward(network, network.trace(x[block]), direction)
    return change


def _pulled_back(network: Network, x: Array, output_delta: Array) -> Network:
    """Jᵀ v, in the shape of a network."""
    total = Network(network.architecture)
    for block in blocks(len(x), network.architecture.block_rows):
        trace = network.trace(x[block], output_delta[block])
        for layer, before, after in zip(total.layers, trace, trace[1:], strict=False):
            layer.weight.T[:] += before.a.T @ (layer.weight_scale * after.delta)
            layer.bias[:] += layer.bias_scale * after.delta.sum(axis=0)
        for norm, values in zip(_norms(total), trace, strict=True):
            if norm and values.normal is not None and values.shift_delta is not None:
                norm.gain[:] += (values.shift_delta * values.normal).sum(axis=0)
                norm.shift[:] += values.shift_delta.sum(axis=0)
    return total


def _pushed_forward(network: Network, trace: list[LayerTrace], direction: Network) -> Array:
    norms, norm_changes = _norms(network), _norms(direction)
    change = _own_change(trace[0], norm_changes[0]) if norm_changes[0] else None
    for index, (layer, moved) in enumerate(zip(network.layers, direction.layers, strict=True), 1):
        z_change = _z_change(layer, moved, trace[index - 1].a, change)
        values, norm, moved_norm = trace[index], norms[index], norm_changes[index]
        if norm and moved_norm:
            z_change = norm.gain * _normal_change(values, z_change)
            z_change += _own_change(values, moved_norm)
        change = z_change * values.slope
    return np.asarray(change)


def _z_change(
    layer: LayerParameters, moved: LayerParameters, a: Array, a_change: Array | None
) -> Array:
    weighted = a @ moved.weight.T
    if a_change is not None:
        weighted += a_change @ layer.weight.T
    return np.asarray(layer.weight_scale * weighted + layer.bias_scale * moved.bias)


def _normal_change(values: LayerTrace, z_change: Array) -> Array:
    """How ẑ follows z."""
    along = values.normal * (values.normal * z_change).mean(axis=1, keepdims=True)
    std = np.sqrt(values.z.var(axis=1, keepdims=True) + EPSILON)
    return np.asarray((z_change - z_change.mean(axis=1, keepdims=True) - along) / std)


def _own_change(values: LayerTrace, moved: Norm) -> Array:
    """How gain · ẑ + shift follows the gain and the shift."""
    return np.asarray(moved.gain * values.normal + moved.shift)


def _norms(network: Network) -> list[Norm | None]:
    """For each layer of a trace, the input first."""
    return [network.input_norm] + [
        None if layer.gain is None or layer.shift is None else Norm(layer.gain, layer.shift)
        for layer in network.layers
    ]
