"""Elementary functions of vectors, to within a few roundings. The C library's take one number."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial
from numpy.polynomial.chebyshev import chebpts1

from descentlab.engine.simd.compiler import inlined
from descentlab.engine.simd.vector import (
    Vector,
    by_precision,
    call_llvm,
    fma,
    is_single,
    lanewise,
    nearest_integer,
    where,
)

LN2 = math.log(2)
# What each precision's nearest number to ln 2 or π leaves over.
LN2_REST = (LN2 - float(np.float32(LN2)), 2.3190468138462996e-17)
PI_REST = (math.pi - float(np.float32(math.pi)), 1.2246467991473532e-16)
ERF_RANGE = 6.0
SINE_RANGE = 1.65


def _fitted(
    exact: Callable[[float], float], low: float, high: float, degrees: tuple[int, int]
) -> Any:
    """The polynomial nearest `exact` at Chebyshev's points, of a degree for each precision."""
    centre, reach = (low + high) / 2, (high - low) / 2

    def emit(builder: Any, x: Any) -> Any:
        degree = degrees[0] if is_single(x) else degrees[1]
        about_centre = np.vectorize(lambda offset: exact(centre + offset))
        nodes = reach * chebpts1(8 * degree + 8)
        fit = Chebyshev.fit(nodes, about_centre(nodes), degree)
        fit += Chebyshev.fit(nodes, about_centre(nodes) - fit(nodes), degree)  # the fit's rounding
        *lower, leading = map(float, fit.convert(kind=Polynomial).coef)
        x = builder.fsub(x, x.type(centre))
        value = x.type(leading)
        for coefficient in reversed(lower):
            value = call_llvm(builder, "fmuladd", value, x, x.type(coefficient))
        return value

    return lanewise(emit)


def _log_erfc(x: float) -> float:
    return math.log1p(-math.erf(x)) if x < 0.5 else math.log(math.erfc(x))


_expm1_over_x = _fitted(lambda x: math.expm1(x) / x, -LN2 / 2, LN2 / 2, (5, 11))
_log1p_over_x = _fitted(lambda x: math.log1p(x) / x, 0, 1, (9, 20))
_log_erfc_over_x = _fitted(lambda x: _log_erfc(x) / x, 0, ERF_RANGE, (13, 31))
_sine_over_x = _fitted(lambda square: math.sin(square**0.5) / square**0.5, 0, SINE_RANGE**2, (4, 8))
_cosine = _fitted(lambda square: math.cos(square**0.5), 0, SINE_RANGE**2, (5, 8))


@lanewise
def _power_of_two(builder: Any, whole: Any) -> Any:
    """Adding a large power of two leaves the whole number in the low bits, ready to shift up."""
    bits, mantissa, bias = (32, 23, 127) if is_single(whole) else (64, 52, 1023)
    integers = ir.VectorType(ir.IntType(bits), whole.type.count)
    low_bits = builder.bitcast(builder.fadd(whole, whole.type(2.0**mantissa + bias)), integers)
    return builder.bitcast(builder.shl(low_bits, integers(mantissa)), whole.type)


@inlined
def at_least(x: Vector, floor: Vector) -> Vector:
    """Keeps NaN, as `at_most` does."""
    return where(x < floor, floor, x)


@inlined
def at_most(x: Vector, ceiling: Vector) -> Vector:
    return where(x > ceiling, ceiling, x)


@inlined
def exponentials(x: Vector) -> tuple[Vector, Vector]:
    """eˣ and eˣ − 1, for x ≤ 0."""
    x = at_least(x, by_precision(x, -127 * LN2, -1023 * LN2))
    whole = nearest_integer(x * (1 / LN2))
    rest = fma(whole, -by_precision(x, LN2_REST[0], LN2_REST[1]), fma(whole, -LN2, x))
    power = _power_of_two(whole)
    growth = rest * _expm1_over_x(rest)
    return fma(power, growth, power), fma(power, growth, power - 1)


@inlined
def exp(x: Vector) -> Vector:
    """For x ≤ 0."""
    return exponentials(x)[0]


@inlined
def log1p(x: Vector) -> Vector:
    """For 0 ≤ x ≤ 1."""
    return x * _log1p_over_x(x)


@inlined
def log_erfc(x: Vector) -> Vector:
    """For x ≥ 0. Past `ERF_RANGE`, erfc is below any rounding."""
    return x * _log_erfc_over_x(at_most(x, ERF_RANGE))


@inlined
def sine_and_cosine(x: Vector) -> tuple[Vector, Vector]:
    half_turns = nearest_integer(x * (1 / math.pi))
    rest = fma(half_turns, -by_precision(x, PI_REST[0], PI_REST[1]), fma(half_turns, -math.pi, x))
    rest = at_least(at_most(rest, SINE_RANGE), -SINE_RANGE)
    odd = abs(half_turns - 2 * nearest_integer(half_turns * 0.5))
    sign = 1 - 2 * odd
    return sign * rest * _sine_over_x(rest * rest), sign * _cosine(rest * rest)
