"""The costs. Each gives its value and δᴸ = ∂C/∂z, both from z so that nothing overflows."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import assert_never

import numpy as np

from descentlab.engine.activations import sigmoid
from descentlab.engine.simd.compiler import compiled, inlined, switch
from descentlab.engine.simd.functions import at_least, exp, log1p
from descentlab.engine.simd.matrix import Array, Matrix, at, lanes, load, store, unpadded
from descentlab.engine.simd.vector import Vector, filled, fma, largest, total
from descentlab.spec.training import Training

Cost = Callable[[Matrix, Matrix, Matrix, bool], float]


class Objective(IntEnum):
    """A cost together with the output layer that it is computed through."""

    QUADRATIC = 0
    SIGMOID_QUADRATIC = 1
    BINARY_CROSS_ENTROPY = 2
    SOFTMAX_CROSS_ENTROPY = 3


@inlined
def quadratic(z: Vector, y: Vector) -> tuple[Vector, Vector]:
    error = z - y
    return 0.5 * error * error, error


@inlined
def sigmoid_quadratic(z: Vector, y: Vector) -> tuple[Vector, Vector]:
    a, slope = sigmoid(z)
    cost, error = quadratic(a, y)
    return cost, error * slope


@inlined
def binary_cross_entropy(z: Vector, y: Vector) -> tuple[Vector, Vector]:
    """−y ln a − (1 − y) ln(1 − a) is ln(1 + eᶻ) − y z."""
    a, _ = sigmoid(z)
    return at_least(z, 0) - y * z + log1p(exp(-abs(z))), a - y


def _unit_by_unit(function: Callable[[Vector, Vector], tuple[Vector, Vector]]) -> Cost:
    @inlined
    def summed(z: Matrix, y: Matrix, delta: Matrix, _with_cost: bool) -> float:
        costs = filled(load(z, 0, 0), 0)
        for column in range(0, z.columns, lanes(z)):
            for row in range(z.rows):
                cost, error = function(load(z, row, column), load(y, row, column))
                costs += unpadded(cost, z, column, 0.0)
                store(delta, row, column, unpadded(error, z, column, 0.0))
        return float(total(costs))

    return summed


@inlined
def softmax_cross_entropy(z: Matrix, y: Matrix, delta: Matrix, with_cost: bool) -> float:
    """With a row's largest z taken off, −Σ y ln a is ln Σeᶻ − Σ y z."""
    cost = 0.0
    zero = filled(load(z, 0, 0), 0)
    for row in range(z.rows):
        peaks = filled(zero, -math.inf)
        for column in range(0, z.columns, lanes(z)):
            peaks = at_least(unpadded(load(z, row, column), z, column, -math.inf), peaks)
        peak = largest(peaks)
        powers = wanted = zero
        for column in range(0, z.columns, lanes(z)):
            lowered = load(z, row, column) - peak
            power = exp(unpadded(lowered, z, column, -math.inf))
            store(delta, row, column, power)
            powers += power
            wanted = fma(load(y, row, column), lowered, wanted)
        whole = total(powers)
        for column in range(0, z.columns, lanes(z)):
            store(delta, row, column, load(delta, row, column) / whole - load(y, row, column))
        if with_cost:
            cost += math.log(whole) - total(wanted)
    return cost


COSTS: dict[Objective, Cost] = {
    Objective.QUADRATIC: _unit_by_unit(quadratic),
    Objective.SIGMOID_QUADRATIC: _unit_by_unit(sigmoid_quadratic),
    Objective.BINARY_CROSS_ENTROPY: _unit_by_unit(binary_cross_entropy),
    Objective.SOFTMAX_CROSS_ENTROPY: softmax_cross_entropy,
}
_cost = switch(COSTS[objective] for objective in Objective)


@compiled
def output_delta(objective: int, z: Matrix, y: Matrix, delta: Matrix, with_cost: bool) -> float:
    """Fill `delta` with δᴸ. With `with_cost`, the result is the cost summed over the rows."""
    return float(_cost(objective, z, y, delta, with_cost))


@compiled
def count_correct(z: Matrix, y: Matrix) -> int:
    """The rows whose largest output is their class. A lone unit chooses by its sign."""
    correct = 0
    for row in range(z.rows):
        if z.columns == 1:
            correct += (at(z, row, 0) > 0) == (at(y, row, 0) > 0.5)
            continue
        chosen, peak = 0, at(z, row, 0)
        for column in range(1, z.columns):
            chosen = column if at(z, row, column) > peak else chosen
            peak = max(peak, at(z, row, column))
        correct += at(y, row, chosen) > 0.5
    return correct


def row_weights(training: Training, trained_on: Array, labels: Array) -> Array | None:
    """The factor on the cost of rows with these `labels`, or None where all count the same."""
    match training.class_weight:
        case None:
            return None
        case "balanced":
            counts = np.bincount(trained_on, minlength=labels.max() + 1)
            balanced = len(trained_on) / (np.count_nonzero(counts) * np.maximum(counts, 1))
            # A class with no training row cannot be learnt, so it must not decide when to stop.
            return np.where(counts, balanced, 1.0)[labels]
    assert_never(training.class_weight)
