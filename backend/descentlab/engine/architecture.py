"""A network's shape, as a table that one compiled kernel can follow for any architecture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from descentlab.engine.codes import Activation
from descentlab.spec.model import Model

Array = NDArray[Any]
ALIGNMENT = 64  # bytes in a vector, and in a cache line
MOST_WORK = 2**25  # numbers held for the rows in flight

# Where a layer's parameters start in the network's one flat array.
PARAMETERS = ("weight", "bias", "gain", "shift")
# Where its values for a block of rows start in the work array, counted for one row.
VALUES = ("z", "a", "slope", "delta", "normal", "shift_delta", "inverse_std")
# The first layer of the table is the input, which has no weights.
LAYER = np.dtype(
    [(name, np.int64) for name in ("units", "stride", "activation", "norm", *PARAMETERS, *VALUES)]
    + [(name, np.float64) for name in ("weight_scale", "bias_scale", "dropout")]
)


def _whole_vectors(count: int, dtype: str) -> int:
    lanes = ALIGNMENT // np.dtype(dtype).itemsize
    return -(-count // lanes) * lanes


def _stride(units: int, dtype: str) -> int:
    stride = _whole_vectors(units, dtype)
    # Rows a multiple of 1 KB apart would crowd into a few of the cache's sets.
    crowded = stride * np.dtype(dtype).itemsize % 1024 == 0
    return _whole_vectors(stride + 1, dtype) if crowded else stride


def padded_zeros(count: int, dtype: str) -> Array:
    """At least `count` zeros, in whole vectors that each lie in one cache line."""
    size = _whole_vectors(count, dtype) * np.dtype(dtype).itemsize
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size].view(dtype)


def padded_view(memory: Array, start: int, rows: int, layer: dict[str, Any]) -> Array:
    """So many rows of a layer's units, without their padding."""
    padded = memory[start : start + rows * layer["stride"]].reshape(rows, layer["stride"])
    return padded[:, : layer["units"]]


@dataclass(frozen=True, eq=False)
class Architecture:
    model: Model
    dtype: str
    sizes: list[int]  # the units of each layer, from the inputs to the outputs
    table: Array  # a `LAYER` record for each
    length: int  # of the flat parameter array, whose weights all come before the biases
    row_work: int  # work for each row in flight; it ends with the row's targets
    spare_work: int  # room for the largest weight matrix, transposed

    @classmethod
    def of(cls, model: Model, inputs: int, outputs: int, dtype: str = "float32") -> Self:
        hidden = model.layers
        sizes = [inputs, *(layer.units for layer in hidden), outputs]
        norms = [model.input_norm, *(layer.layer_norm for layer in hidden), False]
        strides = [_stride(units, dtype) for units in sizes]
        table = np.zeros(len(sizes), LAYER)
        table["units"], table["stride"], table["norm"] = sizes, strides, norms
        table["activation"][1:-1] = [Activation[str(h.activation).upper()] for h in hidden]
        ntk = model.parameterization == "ntk"
        table["weight_scale"][1:] = [
            model.weight_std / math.sqrt(fan_in) if ntk else 1 for fan_in in sizes[:-1]
        ]
        table["bias_scale"] = model.bias_std if ntk else 1

        stride, norm = table["stride"], table["norm"]
        fan_in = np.array([0, *sizes[:-1]])
        length = _place(
            table, PARAMETERS, [fan_in * stride, (fan_in > 0) * stride, *[norm * stride] * 2]
        )
        is_hidden = np.array([0, *[1] * len(hidden), 0])
        has_a = is_hidden | norm
        room = [stride, has_a * stride, has_a * stride, stride, norm * stride, norm * stride]
        row_work = _place(table, VALUES, [*room, norm * _whole_vectors(1, dtype)]) + strides[-1]
        table["a"] = np.where(has_a, table["a"], table["z"])
        # The first layer's weights are turned round only if δ goes below it, or they are a column.
        turned = stride[:-1] * stride[1:]
        spare = turned[0 if model.input_norm or sizes[1] == 1 else 1 :].max(initial=0)
        return cls(model, dtype, sizes, table, length, row_work, int(spare))

    @cached_property
    def places(self) -> list[dict[str, Any]]:
        """The table's records, in a form that Python reads quickly."""
        return [dict(zip(LAYER.names or (), layer, strict=True)) for layer in self.table.tolist()]

    @cached_property
    def occupied(self) -> Array:
        """Which places of the flat array hold a parameter, not padding. Checkpoints keep these.

        Their order is a stored format: every layer's weights (inputs × units), then the biases,
        the gains and the shifts.
        """
        occupied = np.zeros(self.length, bool)
        for layer, inputs in zip(self.places, [0, *self.sizes], strict=False):
            counts = (inputs, min(inputs, 1), layer["norm"], layer["norm"])
            for name, rows in zip(PARAMETERS, counts, strict=True):
                padded_view(occupied, layer[name], rows, layer)[:] = True
        return occupied

    @property
    def inputs(self) -> int:
        return self.sizes[0]

    @property
    def outputs(self) -> int:
        return self.sizes[-1]

    @property
    def block_rows(self) -> int:
        """How many rows go through at once. Sums depend on it, so only the shape may set it."""
        # Small networks keep a block in the cache; large ones must reuse each weight they fetch.
        return max(1, min(384 if self.length > 40_000 else 96, MOST_WORK // self.row_work))

    def new_work(self, rows: int) -> Array:
        turned_values = _stride(rows, self.dtype) * max(layer["stride"] for layer in self.places)
        spare = _whole_vectors(1, self.dtype) + max(self.spare_work, turned_values)
        return padded_zeros(rows * self.row_work + spare, self.dtype)


def _place(table: Array, names: tuple[str, ...], lengths: list[Array]) -> int:
    """Lay the named pieces of every layer end to end, and give their total length."""
    ends = np.cumsum(lengths).reshape(len(names), -1)
    for name, end, length in zip(names, ends, lengths, strict=True):
        table[name] = end - length
    return int(ends[-1, -1])
