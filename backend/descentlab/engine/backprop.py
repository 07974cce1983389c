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
from descentlab.engine.layers import (
    Net,
    parameters_of,
    settings_of,
    transposed_weights_of,
    values_of,
)
from descentlab.engine.normalisation import normalise, through_normalisation
from descentlab.engine.randomness import drop_units
from descentlab.engine.simd.blocks import multiply, sum_rows
from descentlab.engine.simd.compiler import compiled
from descentlab.engine.simd.matrix import in_one_row, transposed
from descentlab.engine.simd.products import product, product_with_transpose


@compiled
def forward(net: Net, training: bool, key: Any, first_row: int) -> None:
    """From the input's z to the output's. `key` and `first_row` choose the units to drop."""
    if settings_of(net, 0).norm:
        normalise(values_of(net, 0), parameters_of(net, 0, net.parameters))
    for index in range(1, net.depth + 1):
        settings, own = settings_of(net, index), parameters_of(net, index, net.parameters)
        below, layer = values_of(net, index - 1), values_of(net, index)

        product(layer.z, below.a, own.weight, settings.weight_scale, own.bias, settings.bias_scale)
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
        weight = parameters_of(net, index + 1, net.parameters).weight
        scale, spare = (
            settings_of(net, index + 1).weight_scale,
            transposed_weights_of(net, index + 1),
        )

        product_with_transpose(layer.delta, above.delta, weight, scale, spare)
        if index > 0:
            multiply(layer.delta, layer.slope)
        if settings_of(net, index).norm:
            through_normalisation(layer, parameters_of(net, index, net.parameters))


@compiled
def add_gradient(net: Net, flat: Any, scale: float, keep: float, keep_weights: float) -> None:
    """Equations (3) and (4), summed over the rows: flat = scale · gradient + keep · flat."""
    for index in range(net.depth + 1):
        settings, out = settings_of(net, index), parameters_of(net, index, flat)
        layer = values_of(net, index)
        if index > 0:
            inputs = transposed(values_of(net, index - 1).a)
            sum_rows(out.bias, layer.delta, None, scale * settings.bias_scale, keep)
            product(
                out.weight,
                inputs,
                layer.delta,
                scale * settings.weight_scale,
                out.weight,
                keep_weights,
            )
        if settings.norm:
            sum_rows(out.shift, layer.shift_delta, None, scale, keep)
            sum_rows(out.gain, layer.shift_delta, layer.normal, scale, keep)
