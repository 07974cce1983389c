"""What a kind of layer provides, and how its compiled code finds its arrays.

A layer turns the `a` below it into its own `z`. Any activation and dropout follow in
`backprop.py`, whatever the kind. Values have their units, or channels, as the last axis.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from descentlab.engine.simd.compiler import inlined, primitive
from descentlab.engine.simd.matrix import Array, Matrix, Shape, offset, start_of
from descentlab.spec.model import HiddenLayer, Model

Arrays = Mapping[str, Array]


class Net(NamedTuple):
    """A network with a block of rows in flight."""

    table: Any
    depth: int  # the index of the output layer
    parameters: Any
    work: Any
    capacity: int  # the rows that `work` has room for
    rows: int


class Values(NamedTuple):
    """The values that every layer has, as (rows × positions) × units."""

    z: Matrix
    a: Matrix
    slope: Matrix  # ∂a/∂z, if there is an activation
    delta: Matrix  # ∂C/∂z


class Gradient(NamedTuple):
    """Where the gradient goes: flat = scale · gradient + keep · flat."""

    flat: Any  # laid out like the parameters
    scale: float
    keep: float
    keep_weights: float  # in place of `keep`, for the parameters named `weight`


class Term(NamedTuple):
    """Each row's derivative along some parameters, and so their share of the tangent kernel.

    With `a`, they are a weight and a bias, whose derivatives are weight_scale · δ aᵀ and
    bias_scale · δ. Without, `delta` is each row's whole derivative along one parameter, flattened.
    """

    names: tuple[str, ...]
    delta: Array  # rows × units
    a: Array | None = None  # rows × inputs
    weight_scale: float = 1
    bias_scale: float = 1


@dataclass(frozen=True)
class Layer:
    """A kind of layer is a subclass. This class itself stands for the input."""

    # Its columns of the architecture's table: where each of its own `parameters` and `values`
    # starts, and its `settings`. Kinds may share a column.
    COLUMNS: ClassVar[dict[str, type]] = {}

    shape: Shape  # of one row's z

    @classmethod
    def of(cls, spec: HiddenLayer, below: Shape, model: Model) -> Self | None:
        """None if this layer of the model has no part of this kind."""
        raise NotImplementedError

    def parameters(self) -> dict[str, Shape]:
        """Their shapes, as in PyTorch. Each is stored transposed, so that its units come last."""
        return {}

    def values(self, activated: bool) -> dict[str, Shape]:
        """What each row needs room for. With no room of its own, z shares a's."""
        names = ("z", "a", "slope", "delta") if activated else ("a", "delta")
        return dict.fromkeys(names, self.shape)

    def settings(self) -> dict[str, float]:
        return {}

    def spare(self, rows: int, dtype: str, first: bool) -> int:
        """The room that it needs at `spare_of`. The `first` layer has no backward pass."""
        return 0

    def start(self, model: Model, rng: np.random.Generator) -> Arrays:
        """Its starting parameters, in float64 whatever the run's precision."""
        return {}

    @staticmethod
    def forward(net: Net, index: int) -> None:
        """Compiled. Fill z from the `a` below."""
        raise NotImplementedError

    @staticmethod
    def backward(net: Net, index: int) -> None:
        """Compiled. Fill the `delta` below with ∂C/∂a there, and keep its padding zero."""
        raise NotImplementedError

    @staticmethod
    def add_gradient(net: Net, index: int, out: Gradient) -> None:
        """Compiled. Add its parameters' gradients, summed over the rows."""
        raise NotImplementedError

    def terms(self, a: Array, values: Arrays) -> list[Term]:
        """After a backward pass, given the `a` below and its own values."""
        raise NotImplementedError

    def change(
        self, a: Array, a_change: Array | None, values: Arrays, own: Arrays, moved: Arrays
    ) -> Array | None:
        """How fast z changes, as the `a` below does and its parameters move along `moved`.

        None stands for no change, which is the input's.
        """
        raise NotImplementedError


@inlined
def net_of(table: Any, parameters: Any, work: Any, capacity: int, rows: int) -> Net:
    return Net(
        start_of(table), len(table) - 1, start_of(parameters), start_of(work), capacity, rows
    )


@primitive(lambda net, _index: net[0].dtype)
def settings_of(_context: Any, builder: Any, _call: Any, net: Any, index: Any) -> Any:
    """A layer's record in the architecture's table."""
    return builder.gep(builder.extract_value(net, 0), [index])


@inlined
def matrix_at(flat: Any, layer: Any, start: int, rows: int) -> Matrix:
    """So many rows of the layer's units."""
    return Matrix(offset(flat, start), rows, layer.units, layer.stride, 1)


@inlined
def vector_at(flat: Any, layer: Any, start: int) -> Matrix:
    """A number for each unit, as one row that stands for all."""
    return Matrix(offset(flat, start), 1, layer.units, 0, 1)


@inlined
def block_at(net: Net, layer: Any, start: int) -> Matrix:
    """One of the layer's values, for the rows in flight."""
    return matrix_at(net.work, layer, start * net.capacity, net.rows * layer.positions)


@inlined
def values_of(net: Net, index: int) -> Values:
    layer = settings_of(net, index)
    return Values(
        block_at(net, layer, layer.z),
        block_at(net, layer, layer.a),
        block_at(net, layer, layer.slope),
        block_at(net, layer, layer.delta),
    )


@inlined
def targets_of(net: Net) -> Matrix:
    output = settings_of(net, net.depth)
    return block_at(net, output, output.targets)


@inlined
def spare_of(net: Net) -> Any:
    """The room after all the values, which the products take."""
    output = settings_of(net, net.depth)
    return offset(net.work, (output.targets + output.stride) * net.capacity)
