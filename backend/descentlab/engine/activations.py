"""The activations. Each gives σ(z) and its slope σ′(z)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descentlab.engine.architecture import padded_zeros
from descentlab.engine.codes import Activation
from descentlab.engine.simd.compiler import compiled, expanded, inlined, kernel
from descentlab.engine.simd.functions import exp, exponentials, log_erfc, sine_and_cosine
from descentlab.engine.simd.matrix import Matrix, lanes, load, start_of, store
from descentlab.engine.simd.vector import Vector, copysign, filled, fma, where

LEAK = 0.01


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


@expanded
def _apply(function: Any, z: Matrix, a: Matrix, slope: Matrix) -> None:
    for column in range(0, z.columns, lanes(z)):
        value, derivative = function(load(z, 0, column))
        store(a, 0, column, value)
        store(slope, 0, column, derivative)


@compiled
def apply_activation(activation: int, z: Matrix, a: Matrix, slope: Matrix) -> None:
    """Fill `a` and `slope` from `z`. Each is one long row."""
    if activation == Activation.SIGMOID:
        _apply(sigmoid, z, a, slope)
    elif activation == Activation.TANH:
        _apply(tanh, z, a, slope)
    elif activation == Activation.RELU:
        _apply(relu, z, a, slope)
    elif activation == Activation.LEAKY_RELU:
        _apply(leaky_relu, z, a, slope)
    elif activation == Activation.GELU:
        _apply(gelu, z, a, slope)
    elif activation == Activation.ERF:
        _apply(erf, z, a, slope)
    elif activation == Activation.SINE:
        _apply(sine_and_cosine, z, a, slope)
    else:
        _apply(linear, z, a, slope)


@kernel
def _activate_in_place(activation: int, values: NDArray[Any], slopes: NDArray[Any]) -> None:
    row = Matrix(start_of(values), 1, len(values), 0, 1)
    apply_activation(activation, row, row, Matrix(start_of(slopes), 1, len(slopes), 0, 1))


def activate(name: str, z: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """σ(z) and σ′(z) of any array: in float32 if it is so, and otherwise in float64."""
    dtype = "float32" if z.dtype == np.float32 else "float64"
    values, slopes = padded_zeros(z.size, dtype), padded_zeros(z.size, dtype)
    values[: z.size] = z.ravel()
    _activate_in_place(int(Activation[name.upper()]), values, slopes)
    return values[: z.size].reshape(z.shape), slopes[: z.size].reshape(z.shape)
