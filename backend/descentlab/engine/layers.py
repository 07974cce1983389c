"""How compiled code sees a layer: named matrices over the flat arrays."""

from typing import Any, NamedTuple

from descentlab.engine.simd.compiler import inlined, primitive
from descentlab.engine.simd.matrix import Matrix, offset, start_of


class Net(NamedTuple):
    """A network with a block of rows in flight."""

    table: Any
    depth: int  # the index of the output layer
    parameters: Any
    work: Any
    capacity: int  # the rows that `work` has room for
    rows: int


class Parameters(NamedTuple):
    """A layer's parameters, or their gradients. A vector is one row that stands for all."""

    weight: Matrix  # inputs × units: the transpose of the textbook's W, as examples are rows
    bias: Matrix
    gain: Matrix
    shift: Matrix


class Values(NamedTuple):
    """A layer's values, rows × units."""

    z: Matrix
    a: Matrix
    slope: Matrix  # ∂a/∂z, or ∂a/∂shift under normalisation
    delta: Matrix  # ∂C/∂z
    normal: Matrix  # z standardised across the units
    shift_delta: Matrix  # ∂C/∂shift
    inverse_std: Any


@inlined
def net_of(table: Any, parameters: Any, work: Any, capacity: int, rows: int) -> Net:
    return Net(
        start_of(table), len(table) - 1, start_of(parameters), start_of(work), capacity, rows
    )


@inlined
def _matrix(memory: Any, start: int, rows: int, columns: int, row_step: int) -> Matrix:
    return Matrix(offset(memory, start), rows, columns, row_step, 1)


@primitive(lambda net, _index: net[0].dtype)
def settings_of(_context: Any, builder: Any, _call: Any, net: Any, index: Any) -> Any:
    """A layer's record in the architecture's table."""
    return builder.gep(builder.extract_value(net, 0), [index])


@inlined
def parameters_of(net: Net, index: int, flat: Any) -> Parameters:
    layer = settings_of(net, index)
    inputs = settings_of(net, max(index - 1, 0)).units
    return Parameters(
        _matrix(flat, layer.weight, inputs, layer.units, layer.stride),
        _matrix(flat, layer.bias, 1, layer.units, 0),
        _matrix(flat, layer.gain, 1, layer.units, 0),
        _matrix(flat, layer.shift, 1, layer.units, 0),
    )


@inlined
def _block(net: Net, layer: Any, start: int) -> Matrix:
    return _matrix(net.work, start * net.capacity, net.rows, layer.units, layer.stride)


@inlined
def values_of(net: Net, index: int) -> Values:
    layer = settings_of(net, index)
    return Values(
        _block(net, layer, layer.z),
        _block(net, layer, layer.a),
        _block(net, layer, layer.slope),
        _block(net, layer, layer.delta),
        _block(net, layer, layer.normal),
        _block(net, layer, layer.shift_delta),
        offset(net.work, layer.inverse_std * net.capacity),
    )


@inlined
def targets_of(net: Net) -> Matrix:
    output = settings_of(net, net.depth)
    # The output layer is never normalised, so this last place of the table is free.
    return _block(net, output, output.inverse_std)


@inlined
def spare_of(net: Net) -> Any:
    """Room for a transposed copy of any layer's weights or values."""
    targets = targets_of(net)
    return offset(targets.data, net.capacity * targets.row_step)
