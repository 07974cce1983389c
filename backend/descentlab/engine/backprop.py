"""Backpropagation, for a block of rows.

    forward     z = s W a + β b,   a = σ(z)
    (1)         δᴸ = ∂C/∂zᴸ, which each cost supplies: see `costs.py`
    (2)         δˡ = (s Wˡ⁺¹ᵀ δˡ⁺¹) ⊙ σ′(zˡ)
    (3)         ∂C/∂bˡ = β δˡ
    (4)         ∂C/∂Wˡ = s δˡ aˡ⁻¹ᵀ

In the standard parameterization s = β = 1. Layer 0 is the input. The parts with W and b are a
dense layer's, a line each in `layers/dense.py`; another kind of layer puts its own in their place.
"""

from typing import Any

from descentlab.engine.activations import NO_ACTIVATION, apply_activation
from descentlab.engine.layers import KINDS
from descentlab.engine.layers.base import Gradient, Net, settings_of, values_of
from descentlab.engine.randomness import drop_units
from descentlab.engine.simd.compiler import expanded, switch
from descentlab.engine.simd.matrix import multiply

layer_forward = switch(kind.forward for kind in KINDS)
layer_backward = switch(kind.backward for kind in KINDS)
layer_gradient = switch(kind.add_gradient for kind in KINDS)


@expanded
def forward(net: Net, training: bool, key: Any, first_row: int) -> None:
    """From the input to the output's z. `key` and `first_row` choose the units to drop."""
    for index in range(1, net.depth + 1):
        layer = settings_of(net, index)
        layer_forward(layer.kind, net, index)  # z = s W a + β b
        if layer.activation != NO_ACTIVATION:
            z, a, slope, _ = values_of(net, index)
            apply_activation(layer.activation, z, a, slope)  # a = σ(z)
            if training and layer.dropout > 0:
                drop_units(a, slope, layer.dropout, key, layer.number, first_row * layer.positions)


@expanded
def backward(net: Net) -> None:
    """Equation (2), from the output's δ down to the first layer's."""
    for index in range(net.depth - 1, 0, -1):
        layer_backward(settings_of(net, index + 1).kind, net, index + 1)  # s Wᵀ δ
        if settings_of(net, index).activation != NO_ACTIVATION:
            values = values_of(net, index)
            multiply(values.delta, values.slope)  # ⊙ σ′(z)


@expanded
def add_gradient(net: Net, out: Gradient) -> None:
    """Equations (3) and (4), summed over the rows."""
    for index in range(1, net.depth + 1):
        layer_gradient(settings_of(net, index).kind, net, index, out)  # β δ, and s δ aᵀ
