"""The compiled loops that Python calls: training, evaluation and one inspected pass."""

from typing import Any

import numpy as np

from descentlab.engine.architecture import Array
from descentlab.engine.backprop import add_gradient, backward, forward
from descentlab.engine.codes import Objective, Optimizer
from descentlab.engine.costs import count_correct, output_delta
from descentlab.engine.examples import fetch
from descentlab.engine.layers import Net, net_of, targets_of, values_of
from descentlab.engine.optimizers import take_step
from descentlab.engine.randomness import epoch_key, shuffle_rows
from descentlab.engine.simd.compiler import expanded, kernel
from descentlab.engine.simd.denormals import flush_denormals, restore_mode
from descentlab.engine.simd.matrix import Matrix, at, index_pointer, lanes, load, start_of, store
from descentlab.engine.simd.vector import filled, total

NO_OBJECTIVE = -1
# The settings of gradient descent, and how far it has come.
STATE = np.dtype(
    [(name, np.int64) for name in ("seed", "objective", "optimizer", "batch", "capacity")]
    + [(name, np.float64) for name in ("learning_rate", "l1", "l2")]
    + [(name, np.int64) for name in ("epoch", "row")]
    + [(name, np.float64) for name in ("beta1_power", "beta2_power")]
)


@kernel
def descend(
    table: Array,
    parameters: Array,
    work: Array,
    memory: Array,
    examples: Array,
    states: Array,
    until_epoch: int,
    most_rows: int,
) -> int:
    """Train until an epoch is complete or `most_rows` are used. Returns the epoch reached."""
    mode = flush_denormals()
    state, data = states[0], examples[0]
    flat = Matrix(start_of(parameters), 1, len(parameters), 0, 1)
    moments = Matrix(start_of(memory), memory.shape[0], memory.shape[1], memory.shape[1], 1)
    shuffled = state.batch < data.count

    while state.epoch < until_epoch and most_rows > 0:
        key = epoch_key(state.seed, state.epoch)
        if state.row == 0 and shuffled:
            shuffle_rows(index_pointer(data.order), data.count, key)
        # A batch too large for one block goes through in several.
        batch_start = state.row - state.row % state.batch
        batch = min(state.batch, data.count - batch_start)
        rows = min(state.capacity, batch_start + batch - state.row)
        net = net_of(table, parameters, work, state.capacity, rows)
        output = values_of(net, net.depth)

        fetch(net, data, state.row, shuffled)
        forward(net, True, key, state.row)
        output_delta(state.objective, output.z, targets_of(net), output.delta, False)
        backward(net)
        if state.optimizer == Optimizer.SGD and state.l1 == 0 and rows == batch:
            # w ← (1 − η λ/n) w − (η/m) Σ ∂C/∂w, with no gradient stored on the way.
            decay = 1 - state.learning_rate * state.l2 / data.count
            add_gradient(net, flat.data, -state.learning_rate / batch, 1.0, decay)
        else:
            keep = 0.0 if state.row == batch_start else 1.0
            add_gradient(net, moments.data, 1 / batch, keep, keep)
            if state.row + rows == batch_start + batch:
                take_step(state, flat, moments, table[0].bias, data.count)

        most_rows -= rows
        state.row += rows
        if state.row == data.count:
            state.epoch, state.row = state.epoch + 1, 0
    restore_mode(mode)
    return int(state.epoch)


@expanded
def _forward_in_order(net: Net, data: Any, first: int) -> None:
    fetch(net, data, first, False)
    forward(net, False, np.uint64(0), 0)


@kernel
def evaluate(
    table: Array,
    parameters: Array,
    work: Array,
    capacity: int,
    examples: Array,
    objective: int,
    logits: Array,
) -> tuple[float, int]:
    """The summed cost and the count of rows classed rightly, or with no objective, `logits`."""
    mode = flush_denormals()
    data = examples[0]
    cost, correct = 0.0, 0
    for first in range(0, data.count, capacity):
        net = net_of(table, parameters, work, capacity, min(capacity, data.count - first))
        output = values_of(net, net.depth)
        _forward_in_order(net, data, first)
        if objective == NO_OBJECTIVE:
            for row in range(net.rows):
                for column in range(output.z.columns):
                    logits[first + row, column] = at(output.z, row, column)
            continue
        cost += output_delta(objective, output.z, targets_of(net), output.delta, True)
        if objective != Objective.QUADRATIC:
            correct += count_correct(output.z, targets_of(net))
    restore_mode(mode)
    return cost, correct


@kernel
def propagate(
    table: Array,
    parameters: Array,
    work: Array,
    examples: Array,
    objective: int,
    backwards: bool,
    gradient: Array,
) -> float:
    """Take all the rows through as one block, and leave every layer's values in `work`.

    With no objective, the backward pass starts from the output's δ as the caller left it.
    The mean gradient is written if there is room for it. Returns the summed cost.
    """
    mode = flush_denormals()
    data = examples[0]
    net = net_of(table, parameters, work, data.count, data.count)
    output = values_of(net, net.depth)
    cost = 0.0
    _forward_in_order(net, data, 0)
    if objective != NO_OBJECTIVE:
        cost = output_delta(objective, output.z, targets_of(net), output.delta, True)
    if backwards:
        backward(net)
    if len(gradient):
        add_gradient(net, start_of(gradient), 1 / data.count, 0.0, 0.0)
    restore_mode(mode)
    return cost


@kernel
def copy_if_finite(out: Array, parameters: Array) -> bool:
    source = Matrix(start_of(parameters), 1, len(parameters), 0, 1)
    check = filled(load(source, 0, 0), 0)
    for column in range(0, source.columns, lanes(source)):
        check += load(source, 0, column) * 0  # NaN for anything that is not finite
    if total(check) != 0:
        return False
    target = Matrix(start_of(out), 1, len(out), 0, 1)
    for column in range(0, source.columns, lanes(source)):
        store(target, 0, column, load(source, 0, column))
    return True
