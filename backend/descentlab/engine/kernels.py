"""The compiled loops that Python calls, and the rows of data as they take them."""

from typing import Any

import numpy as np

from descentlab.engine.architecture import Architecture
from descentlab.engine.backprop import add_gradient, backward, forward
from descentlab.engine.costs import Objective, count_correct, output_delta
from descentlab.engine.layers.base import Gradient, Net, net_of, targets_of, values_of
from descentlab.engine.optimizers import learn
from descentlab.engine.randomness import epoch_key, shuffle_rows
from descentlab.engine.simd import matrix, vector
from descentlab.engine.simd.compiler import compiled, expanded, inlined, kernel
from descentlab.engine.simd.matrix import Array, Matrix, at, lanes, load, offset, start_of, store

NO_OBJECTIVE = -1
# The settings of gradient descent, and how far it has come.
STATE = np.dtype(
    [(name, np.int64) for name in ("seed", "objective", "optimizer", "batch", "capacity")]
    + [("weights", np.int64)]  # how many of the parameters are penalised
    + [(name, np.float64) for name in ("learning_rate", "l1", "l2")]
    + [(name, np.int64) for name in ("epoch", "row")]
    + [(name, np.float64) for name in ("beta1_power", "beta2_power")]
)
# Arrays go by address, so that bytes, floats and read-only files all share one compiled kernel.
EXAMPLES = np.dtype(
    [(name, np.int64) for name in ("count", "x", "y", "pixels", "labels", "order", "weights")]
)


class Examples:
    """`x` is floats, or bytes that stand for 0 to 1. `y` is class indices, or rows × outputs.

    `weights` has a factor for each row's cost.
    """

    def __init__(
        self,
        architecture: Architecture,
        x: Array,
        y: Array | None = None,
        weights: Array | None = None,
    ) -> None:
        pixels = x.dtype == np.uint8
        labels = y is not None and y.ndim == 1 and architecture.outputs > 1
        # The kernels check no bounds.
        if x.ndim != 2 or x.shape[1] != architecture.inputs:
            raise ValueError(f"Expected rows × {architecture.inputs} inputs, not {x.shape}.")
        if y is not None and y.size != len(x) * (1 if labels else architecture.outputs):
            raise ValueError(f"Targets of shape {y.shape} do not suit {len(x)} rows.")
        if weights is not None and weights.shape != (len(x),):
            raise ValueError(f"Weights of shape {weights.shape} do not suit {len(x)} rows.")
        with np.errstate(over="ignore"):
            self.x = np.ascontiguousarray(x, np.uint8 if pixels else architecture.dtype)
            self.y = None if y is None else np.ascontiguousarray(y, architecture.dtype)
        self.weights = (
            None if weights is None else np.ascontiguousarray(weights, architecture.dtype)
        )
        self.order = np.empty(len(x), np.int64)  # room for an epoch's shuffle
        arrays = self.x, self.y, self.order, self.weights
        x_at, y_at, order_at, weights_at = (0 if a is None else a.ctypes.data for a in arrays)
        fields = (len(x), x_at, y_at, pixels, labels, order_at, weights_at)
        self.record = np.array([fields], EXAMPLES)


@inlined
def _copy_row(out: Matrix, row: int, source: Any, scale: float) -> None:
    for column in range(0, out.columns, lanes(out)):
        values = matrix.load_some(out, offset(source, column), out.columns - column)
        store(out, row, column, values * scale)


@compiled
def _fetch(net: Net, examples: Any, first: int, shuffled: bool) -> None:
    """Copy the rows from place `first` on into the input layer, and their targets beside it."""
    x, y = values_of(net, 0).z, targets_of(net)
    numbers, pixels = matrix.pointer_like(x.data, examples.x), matrix.byte_pointer(examples.x)
    targets, order = matrix.pointer_like(y.data, examples.y), matrix.index_pointer(examples.order)
    has_pixels, has_labels, has_targets = examples.pixels, examples.labels, examples.y != 0
    for row in range(net.rows):
        source = order[first + row] if shuffled else first + row
        if has_pixels:
            _copy_row(x, row, offset(pixels, source * x.columns), 1 / 255)
            if shuffled:  # images are too many for the cache, so send for the next block's now
                coming = order[min(first + row + net.rows, examples.count - 1)] * x.columns
                for line in range(0, x.columns + vector.VECTOR_BYTES, vector.VECTOR_BYTES):
                    matrix.prefetch(offset(pixels, coming + line))
        else:
            _copy_row(x, row, offset(numbers, source * x.columns), 1.0)
        if has_labels:
            one = vector.filled(load(y, row, 0), 1)
            for column in range(0, y.columns, lanes(y)):
                is_class = vector.lane_numbers(one) + column == targets[source]
                store(y, row, column, vector.where(is_class, one, 0))
        elif has_targets:
            _copy_row(y, row, offset(targets, source * y.columns), 1.0)


@compiled
def _weighted_delta(net: Net, objective: int, examples: Any, first: int, shuffled: bool) -> float:
    """`output_delta`, with each row's cost and δᴸ multiplied by its weight."""
    output, y = values_of(net, net.depth), targets_of(net)
    weights = matrix.pointer_like(y.data, examples.weights)
    order = matrix.index_pointer(examples.order)
    cost = 0.0
    for row in range(net.rows):
        weight = weights[order[first + row] if shuffled else first + row]
        delta = matrix.row_of(output.delta, row)
        cost += weight * output_delta(
            objective, matrix.row_of(output.z, row), matrix.row_of(y, row), delta, True
        )
        for column in range(0, delta.columns, lanes(delta)):
            store(delta, 0, column, load(delta, 0, column) * weight)
    return cost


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
    mode = vector.flush_denormals()
    state, data = states[0], examples[0]
    flat = Matrix(start_of(parameters), 1, len(parameters), 0, 1)
    moments = Matrix(start_of(memory), memory.shape[0], memory.shape[1], memory.shape[1], 1)
    shuffled = state.batch < data.count

    while state.epoch < until_epoch and most_rows > 0:
        key = epoch_key(state.seed, state.epoch)
        if state.row == 0 and shuffled:
            shuffle_rows(matrix.index_pointer(data.order), data.count, key)
        # A batch too large for one block goes through in several.
        batch_start = state.row - state.row % state.batch
        batch = min(state.batch, data.count - batch_start)
        rows = min(state.capacity, batch_start + batch - state.row)
        net = net_of(table, parameters, work, state.capacity, rows)
        output = values_of(net, net.depth)

        _fetch(net, data, state.row, shuffled)
        forward(net, True, key, state.row)
        if data.weights:
            _weighted_delta(net, state.objective, data, state.row, shuffled)
        else:
            output_delta(state.objective, output.z, targets_of(net), output.delta, False)
        backward(net)
        learn(net, state, flat, moments, batch, state.row - batch_start, data.count)

        most_rows -= rows
        state.row += rows
        if state.row == data.count:
            state.epoch, state.row = state.epoch + 1, 0
    vector.restore_mode(mode)
    return int(state.epoch)


@expanded
def _forward_in_order(net: Net, data: Any, first: int) -> None:
    _fetch(net, data, first, False)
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
    mode = vector.flush_denormals()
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
        if data.weights:
            cost += _weighted_delta(net, objective, data, first, False)
        else:
            cost += output_delta(objective, output.z, targets_of(net), output.delta, True)
        if objective != Objective.QUADRATIC:
            correct += count_correct(output.z, targets_of(net))
    vector.restore_mode(mode)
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
    mode = vector.flush_denormals()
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
        add_gradient(net, Gradient(start_of(gradient), 1 / data.count, 0.0, 0.0))
    vector.restore_mode(mode)
    return cost


@kernel
def copy_if_finite(out: Array, parameters: Array) -> bool:
    source = Matrix(start_of(parameters), 1, len(parameters), 0, 1)
    check = vector.filled(load(source, 0, 0), 0)
    for column in range(0, source.columns, lanes(source)):
        check += load(source, 0, column) * 0  # NaN for anything that is not finite
    if vector.total(check) != 0:
        return False
    target = Matrix(start_of(out), 1, len(out), 0, 1)
    for column in range(0, source.columns, lanes(source)):
        store(target, 0, column, load(source, 0, column))
    return True
