"""Backpropagation, for a block of rows.

    forward     z = s W a + β b,   a = σ(z)
    (1)         δᴸ = ∂C/∂zᴸ, which each cost supplies: see `costs.py`
    (2)         δˡ = (s Wˡ⁺¹ᵀ δˡ⁺¹) ⊙ σ′(zˡ)
    (3)         ∂C/∂bˡ = β δˡ
    (4)         ∂C/∂Wˡ = s δˡ aˡ⁻¹ᵀ

In the standard parameterization s = β = 1. Here each example is a row, not a column, so every
product appears transposed. Layer 0 is the input.
"""

from typing import Any

from descentlab.engine.activations import apply_activation
from descentlab.engine.layers import Net, parameters_of, settings_of, spare_of, values_of
from descentlab.engine.normalisation import normalise, through_normalisation
from descentlab.engine.randomness import drop_units
from descentlab.engine.simd.blocks import multiply, sum_rows
from descentlab.engine.simd.compiler import compiled
from descentlab.engine.simd.matrix import in_one_row
from descentlab.engine.simd.products import product, times_transpose, transpose_times
from descentlab.engine.simd.tiles import Target


@compiled
def forward(net: Net, training: bool, key: Any, first_row: int) -> None:
    """From the input's z to the output's. `key` and `first_row` choose the units to drop."""
    if settings_of(net, 0).norm:
        normalise(values_of(net, 0), parameters_of(net, 0, net.parameters))
    for index in range(1, net.depth + 1):
        settings, own = settings_of(net, index), parameters_of(net, index, net.parameters)
        below, layer = values_of(net, index - 1), values_of(net, index)
        s, beta, spare = settings.weight_scale, settings.bias_scale, spare_of(net)

        product(Target(layer.z, s, own.bias, beta), below.a, own.weight, spare)  # s W a + β b
        if index == net.depth:
            break
        if settings.norm:
            normalise(layer, own)
        z = in_one_row(layer.a if settings.norm else layer.z)
        apply_activation(settings.activation, z, in_one_row(layer.a), in_one_row(layer.slope))
        if training and settings.dropout > 0:
            drop_units(layer, settings.dropout, key, index, first_row)


@compiled
def backward(net: Net) -> None:
    """Equation (2), from the output's δ down to the lowest layer that has parameters."""
    lowest = 0 if settings_of(net, 0).norm else 1
    for index in range(net.depth - 1, lowest - 1, -1):
        layer, above = values_of(net, index), values_of(net, index + 1)
        s = settings_of(net, index + 1).weight_scale
        weight = parameters_of(net, index + 1, net.parameters).weight

        times_transpose(layer.delta, s, above.delta, weight, spare_of(net))  # s Wᵀ δ
        if index > 0:
            multiply(layer.delta, layer.slope)  # ⊙ σ′(z)
        if settings_of(net, index).norm:
            through_normalisation(layer, parameters_of(net, index, net.parameters))


@compiled
def add_gradient(net: Net, flat: Any, scale: float, keep: float, keep_weights: float) -> None:
    """Equations (3) and (4), summed over the rows: flat = scale · gradient + keep · flat."""
    for index in range(net.depth + 1):
        settings, out = settings_of(net, index), parameters_of(net, index, flat)
        layer, s, beta = values_of(net, index), settings.weight_scale, settings.bias_scale

        if index > 0:
            sum_rows(out.bias, layer.delta, None, scale * beta, keep)  # β δ
            weight = Target(out.weight, scale * s, out.weight, keep_weights)
            transpose_times(
                weight, values_of(net, index - 1).a, layer.delta, spare_of(net)
            )  # s δ aᵀ
        if settings.norm:
            sum_rows(out.shift, layer.shift_delta, None, scale, keep)
            sum_rows(out.gain, layer.shift_delta, layer.normal, scale, keep)
