"""From a batch's mean gradient to a step. Momentum and Adam follow PyTorch's formulas."""

import math
from typing import Any

from descentlab.engine.codes import Optimizer
from descentlab.engine.simd.compiler import compiled, inlined
from descentlab.engine.simd.matrix import Matrix, lanes, load, store
from descentlab.engine.simd.vector import Vector, copysign, filled, fma, sqrt, where

MOMENTUM = 0.9
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# The rows of the optimiser's memory, each laid out like the parameters.
GRADIENT, FIRST_MOMENT, SECOND_MOMENT = range(3)


@inlined
def _penalised(gradient: Vector, w: Vector, l1: float, l2: float) -> Vector:
    """Add the slopes of l1 |w| and of l2 w² / 2."""
    return fma(w, l2, gradient) + where(w == 0, 0, copysign(filled(w, l1), w))


@compiled
def take_step(state: Any, parameters: Matrix, memory: Matrix, weights: int, rows: int) -> None:
    """The first `weights` parameters are penalised; `rows` is the size of the training set."""
    state.beta1_power *= BETA1
    state.beta2_power *= BETA2
    optimizer, rate = state.optimizer, state.learning_rate
    # Adam's two corrections for moments that start at zero.
    adam_rate = rate / (1 - state.beta1_power)
    adam_scale = 1 / math.sqrt(1 - state.beta2_power)
    l1, l2 = state.l1 / rows, state.l2 / rows
    penalised = weights if l1 > 0 or l2 > 0 else 0

    for column in range(0, parameters.columns, lanes(parameters)):
        w, g = load(parameters, 0, column), load(memory, GRADIENT, column)
        if column < penalised:
            g = _penalised(g, w, l1, l2)
        if optimizer == Optimizer.SGD:
            w = fma(g, -rate, w)
        elif optimizer == Optimizer.MOMENTUM:
            velocity = fma(load(memory, FIRST_MOMENT, column), MOMENTUM, g)
            store(memory, FIRST_MOMENT, column, velocity)
            w = fma(velocity, -rate, w)
        else:
            mean = fma(load(memory, FIRST_MOMENT, column), BETA1, g * (1 - BETA1))
            square = fma(load(memory, SECOND_MOMENT, column), BETA2, g * g * (1 - BETA2))
            store(memory, FIRST_MOMENT, column, mean)
            store(memory, SECOND_MOMENT, column, square)
            w = fma(mean / fma(sqrt(square), adam_scale, EPSILON), -adam_rate, w)
        store(parameters, 0, column, w)
