"""From a batch's gradient to a step. Momentum and Adam follow PyTorch's formulas.

An optimiser is a formula that updates its moments and gives a direction and a correction. The
step is then w ← w − (η / correction) · direction.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from descentlab.engine.backprop import add_gradient
from descentlab.engine.layers.base import Gradient, Net
from descentlab.engine.simd.compiler import compiled, expanded, inlined, switch
from descentlab.engine.simd.matrix import Matrix, lanes, load, store
from descentlab.engine.simd.vector import Vector, copysign, filled, fma, sqrt, where
from descentlab.spec.training import Optimizer

MOMENTUM = 0.9
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# The rows of the optimiser's memory, each laid out like the parameters: the gradient, and then
# the moments in the order of their names.
GRADIENT, MOMENTS = 0, 1


class Step(NamedTuple):
    """What is the same for every parameter."""

    rate: float
    l1: float  # each divided by the size of the training set
    l2: float
    penalised: int  # how many of the parameters, from the first
    beta1_power: float  # β₁ᵗ
    beta2_power: float


Direction = tuple[Vector, float]
Formula = Callable[[Vector, Matrix, int, Step], Direction]


class Rule(NamedTuple):
    formula: Formula
    moments: tuple[str, ...] = ()  # checkpoints keep them by these names


@inlined
def sgd(g: Vector, _memory: Matrix, _column: int, _step: Step) -> Direction:
    return g, 1.0


@inlined
def momentum(g: Vector, memory: Matrix, column: int, _step: Step) -> Direction:
    velocity = fma(load(memory, MOMENTS, column), MOMENTUM, g)
    store(memory, MOMENTS, column, velocity)
    return velocity, 1.0


@inlined
def adam(g: Vector, memory: Matrix, column: int, step: Step) -> Direction:
    mean = fma(load(memory, MOMENTS, column), BETA1, g * (1 - BETA1))
    square = fma(load(memory, MOMENTS + 1, column), BETA2, g * g * (1 - BETA2))
    store(memory, MOMENTS, column, mean)
    store(memory, MOMENTS + 1, column, square)
    # Both moments start at zero, and each is corrected for that.
    spread = fma(sqrt(square), 1 / math.sqrt(1 - step.beta2_power), EPSILON)
    return mean / spread, 1 - step.beta1_power


# Checkpoints keep an optimiser's place in this table, so a new one goes last.
OPTIMIZERS: dict[Optimizer, Rule] = {
    "sgd": Rule(sgd),
    "momentum": Rule(momentum, ("first_moment",)),
    "adam": Rule(adam, ("first_moment", "second_moment")),
}
SGD = list(OPTIMIZERS).index("sgd")
MEMORY_ROWS = MOMENTS + max(len(rule.moments) for rule in OPTIMIZERS.values())


@inlined
def _penalised(gradient: Vector, w: Vector, l1: float, l2: float) -> Vector:
    """Add the slopes of l1 |w| and of l2 w² / 2."""
    return fma(w, l2, gradient) + where(w == 0, 0, copysign(filled(w, l1), w))


def _stepping_by(formula: Formula) -> Callable[[Matrix, Matrix, Step], None]:
    @compiled
    def take_step(parameters: Matrix, memory: Matrix, step: Step) -> None:
        for column in range(0, parameters.columns, lanes(parameters)):
            w, g = load(parameters, 0, column), load(memory, GRADIENT, column)
            if column < step.penalised:
                g = _penalised(g, w, step.l1, step.l2)
            direction, correction = formula(g, memory, column, step)
            store(parameters, 0, column, fma(direction, -step.rate / correction, w))

    return take_step


_take_step = switch(_stepping_by(rule.formula) for rule in OPTIMIZERS.values())


@expanded
def learn(
    net: Net, state: Any, parameters: Matrix, memory: Matrix, batch: int, done: int, count: int
) -> None:
    """Add the block's share of its batch's gradient, and step if that completes the batch.

    `done` of the batch's rows came before this block, and the training set has `count`.
    """
    rate = state.learning_rate
    fused = state.optimizer == SGD and state.l1 == 0 and net.rows == batch
    if fused:
        # w ← (1 − η λ/n) w − (η/m) Σ ∂C/∂w, with no gradient stored on the way.
        out = Gradient(parameters.data, -rate / batch, 1.0, 1 - rate * state.l2 / count)
    else:
        keep = 1.0 if done else 0.0
        out = Gradient(memory.data, 1 / batch, keep, keep)
    add_gradient(net, out)
    if not fused and done + net.rows == batch:
        state.beta1_power *= BETA1
        state.beta2_power *= BETA2
        l1, l2 = state.l1 / count, state.l2 / count
        penalised = state.weights if l1 > 0 or l2 > 0 else 0
        step = Step(rate, l1, l2, penalised, state.beta1_power, state.beta2_power)
        _take_step(state.optimizer, parameters, memory, step)
