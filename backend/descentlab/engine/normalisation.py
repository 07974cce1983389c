"""Layer normalisation: gain · ẑ + shift, where ẑ is a row of z with mean 0 and variance 1."""

import math

from descentlab.engine.layers import Parameters, Values
from descentlab.engine.simd.compiler import compiled
from descentlab.engine.simd.matrix import lanes, load, store, unpadded
from descentlab.engine.simd.vector import filled, fma, total

EPSILON = 1e-5  # added to the variance, as in PyTorch


@compiled
def normalise(layer: Values, parameters: Parameters) -> None:
    """Fill `normal`, and put gain · ẑ + shift in `a`."""
    z = layer.z
    zero = filled(load(z, 0, 0), 0)
    for row in range(z.rows):
        sums = squares = zero
        for column in range(0, z.columns, lanes(z)):
            sums += load(z, row, column)
        mean = total(sums) / z.columns
        for column in range(0, z.columns, lanes(z)):
            centred = unpadded(load(z, row, column) - mean, z, column, 0.0)
            store(layer.normal, row, column, centred)
            squares = fma(centred, centred, squares)
        layer.inverse_std[row] = 1 / math.sqrt(total(squares) / z.columns + EPSILON)
    for row in range(z.rows):
        for column in range(0, z.columns, lanes(z)):
            normal = load(layer.normal, row, column) * layer.inverse_std[row]
            gain, shift = load(parameters.gain, 0, column), load(parameters.shift, 0, column)
            store(layer.normal, row, column, normal)
            store(layer.a, row, column, fma(gain, normal, shift))


@compiled
def through_normalisation(layer: Values, parameters: Parameters) -> None:
    """`delta` arrives as ∂C/∂shift. With g = gain · that, make it (g − ḡ − ẑ mean(g ẑ)) / std."""
    delta = layer.delta
    zero = filled(load(delta, 0, 0), 0)
    for row in range(delta.rows):
        sums = along = zero
        for column in range(0, delta.columns, lanes(delta)):
            store(layer.shift_delta, row, column, load(delta, row, column))
            g = load(delta, row, column) * load(parameters.gain, 0, column)
            sums += g
            along = fma(g, load(layer.normal, row, column), along)
        mean, mean_along = total(sums) / delta.columns, total(along) / delta.columns
        for column in range(0, delta.columns, lanes(delta)):
            g = load(delta, row, column) * load(parameters.gain, 0, column)
            rest = g - mean - load(layer.normal, row, column) * mean_along
            store(delta, row, column, unpadded(rest * layer.inverse_std[row], delta, column, 0.0))
