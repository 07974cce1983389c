"""The activations. Each gives σ(z) and its slope σ′(z)."""

import math
from collections.abc import Callable

from descentlab.engine.simd.compiler import compiled, inlined, switch
from descentlab.engine.simd.functions import exp, exponentials, log_erfc, sine_and_cosine
from descentlab.engine.simd.matrix import Matrix, in_one_row, lanes, load, store
from descentlab.engine.simd.vector import Vector, copysign, filled, fma, where
from descentlab.spec.model import Activation

LEAK = 0.01
NO_ACTIVATION = -1  # as a layer's code: its a is its z


@inlined
def sigmoid(z: Vector) -> tuple[Vector, Vector]:
    small = exp(-abs(z))
    upper = 1 / (1 + small)
    lower = small * upper
    return where(z < 0, lower, upper), lower * upper


@inlined
def tanh(z: Vector) -> tuple[Vector, Vector]:
    _, shortfall = exponentials(abs(z) * -2)
    a = copysign(shortfall / (shortfall + 2), z)
    return a, fma(-a, a, 1)


@inlined
def relu(z: Vector) -> tuple[Vector, Vector]:
    return where(z <= 0, 0, z), where(z > 0, filled(z, 1), 0)


@inlined
def leaky_relu(z: Vector) -> tuple[Vector, Vector]:
    slope = where(z > 0, filled(z, 1), LEAK)
    return slope * z, slope


@inlined
def gelu(z: Vector) -> tuple[Vector, Vector]:
    """z Φ(z), with the exact normal distribution function Φ."""
    tail = 0.5 * exp(log_erfc(abs(z) * math.sqrt(0.5)))
    below = where(z < 0, tail, 1 - tail)
    density = exp(z * z * -0.5) * (1 / math.sqrt(2 * math.pi))
    return z * below, fma(z, density, below)


@inlined
def erf(z: Vector) -> tuple[Vector, Vector]:
    _, shortfall = exponentials(log_erfc(abs(z)))
    return copysign(shortfall, z), exp(-z * z) * (2 / math.sqrt(math.pi))


@inlined
def linear(z: Vector) -> tuple[Vector, Vector]:
    return z, filled(z, 1)


ACTIVATIONS: dict[Activation, Callable[[Vector], tuple[Vector, Vector]]] = {
    "sigmoid": sigmoid,
    "tanh": tanh,
    "relu": relu,
    "leaky_relu": leaky_relu,
    "gelu": gelu,
    "erf": erf,
    "sine": sine_and_cosine,
    "linear": linear,
}
_activation = switch(ACTIVATIONS.values())


@compiled
def apply_activation(code: int, z: Matrix, a: Matrix, slope: Matrix) -> None:
    """Fill `a` and `slope` from `z`. `code` is a place in `ACTIVATIONS`."""
    z, a, slope = in_one_row(z), in_one_row(a), in_one_row(slope)
    for column in range(0, z.columns, lanes(z)):
        value, derivative = _activation(code, load(z, 0, column))
        store(a, 0, column, value)
        store(slope, 0, column, derivative)
