"""A network's shape, as a table that one compiled kernel can follow for any architecture."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from descentlab.engine.activations import ACTIVATIONS, NO_ACTIVATION
from descentlab.engine.layers import KINDS
from descentlab.engine.layers.base import Layer
from descentlab.engine.layers.norm import LayerNorm
from descentlab.engine.simd.matrix import (
    Array,
    Shape,
    padded_size,
    padded_view,
    padded_zeros,
    stride_of,
)
from descentlab.spec.model import Activation, HiddenLayer, Model

MOST_WORK = 2**25  # numbers held for the rows in flight

# A layer's record. For a parameter it holds the start in the network's one flat array, and for a
# value the start in the work array, counted for one row. Both are laid out column by column.
COLUMNS: dict[str, type] = {
    **dict.fromkeys(("kind", "number", "activation", "positions", "units", "stride"), int),
    **dict.fromkeys(("z", "a", "slope", "delta"), int),
    "dropout": float,
    **{name: column for kind in KINDS for name, column in kind.COLUMNS.items()},
    "targets": int,
}
RECORD = np.dtype(list(COLUMNS.items()))
BLANK: dict[str, float] = dict.fromkeys(COLUMNS, 0)
OUTPUT = HiddenLayer(units=1)  # it has no activation


@dataclass(eq=False)
class Entry:
    """A layer in its place in a network."""

    layer: Layer
    number: int  # of the model's layer that it is part of, where 0 is the input
    group: str  # how its parameters' names begin
    activation: Activation | None = None
    dropout: float | None = None  # it follows an activation; None is the training's
    starts: dict[str, int] = field(default_factory=dict)  # of its parameters and values

    def __post_init__(self) -> None:
        self.parameters = self.layer.parameters()
        self.values = self.layer.values(self.activation is not None)

    def record(self, dtype: str) -> tuple[float, ...]:
        *positions, units = self.layer.shape
        activation = list(ACTIVATIONS).index(self.activation) if self.activation else NO_ACTIVATION
        record = {
            "kind": -1 if type(self.layer) is Layer else KINDS.index(type(self.layer)),
            "number": self.number,
            "activation": activation,
            "positions": math.prod(positions),
            "units": units,
            "stride": stride_of(units, dtype),
            "z": self.starts["a"],
            **self.starts,
            **self.layer.settings(),
        }
        return tuple((BLANK | record).values())


@dataclass(frozen=True, eq=False)
class Architecture:
    model: Model
    dtype: str
    entries: list[Entry]  # from the input to the output
    table: Array  # a `RECORD` for each
    length: int  # of the flat parameter array, whose weights come first
    row_work: int  # work for each row in flight; it ends with the row's targets

    @classmethod
    def of(cls, model: Model, inputs: int, outputs: int, dtype: str = "float32") -> Self:
        entries = _entries(model, inputs, outputs)
        stored = [{name: shape[::-1] for name, shape in e.parameters.items()} for e in entries]
        length = _place(entries, stored, dtype)
        values = [entry.values for entry in entries]
        values[-1] = {**values[-1], "targets": (outputs,)}
        row_work = _place(entries, values, dtype)
        table = np.array([entry.record(dtype) for entry in entries], RECORD)
        return cls(model, dtype, entries, table, length, row_work)

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """For the input and each of the model's layers, its first entry and its last."""
        numbers = [entry.number for entry in self.entries]
        lasts = {number: index for index, number in enumerate(numbers)}
        return [(numbers.index(number), last) for number, last in lasts.items()]

    @cached_property
    def sizes(self) -> list[int]:
        """The units of each layer, from the inputs to the outputs."""
        return [math.prod(self.entries[last].layer.shape) for _, last in self.spans]

    @property
    def inputs(self) -> int:
        return self.sizes[0]

    @property
    def outputs(self) -> int:
        return self.sizes[-1]

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """Every parameter's shape, by a name such as `layers.0.weight` or `input_norm.gain`."""
        return {
            f"{entry.group}.{name}": shape
            for entry in self.entries
            for name, shape in entry.parameters.items()
        }

    @cached_property
    def weights_length(self) -> int:
        """Where the weights end in the flat array. Penalties fall on them alone."""
        weights = (shape for name, shape in self.shapes.items() if name.endswith(".weight"))
        return sum(padded_size(shape[::-1], self.dtype) for shape in weights)

    @cached_property
    def occupied(self) -> Array:
        """Which places of the flat array hold a parameter, not padding. Checkpoints keep these.

        Their order is a stored format: every layer's weights (inputs × units), then the biases,
        the gains and the shifts.
        """
        occupied = np.zeros(self.length, bool)
        for views in self.parameters_in(occupied):
            for view in views.values():
                view[:] = True
        return occupied

    @property
    def block_rows(self) -> int:
        """How many rows go through at once. Sums depend on it, so only the shape may set it."""
        # Small networks keep a block in the cache; large ones must reuse each weight they fetch.
        return max(1, min(384 if self.length > 40_000 else 96, MOST_WORK // self.row_work))

    def new_work(self, rows: int) -> Array:
        spare = max(
            entry.layer.spare(rows, self.dtype, first=index == 1)
            for index, entry in enumerate(self.entries)
        )
        board = stride_of(1, self.dtype)
        return padded_zeros(rows * self.row_work + board + spare, self.dtype)

    def parameters_in(self, flat: Array) -> list[dict[str, Array]]:
        """Views of each entry's parameters."""
        return [
            {
                name: padded_view(flat, entry.starts[name], shape[::-1], self.dtype).T
                for name, shape in entry.parameters.items()
            }
            for entry in self.entries
        ]

    def values_in(self, work: Array, rows: int) -> list[dict[str, Array]]:
        """Views of each entry's values, in a work array for so many rows."""
        return [
            {
                name: padded_view(work, entry.starts[name] * rows, (rows, *shape), self.dtype)
                for name, shape in entry.values.items()
            }
            for entry in self.entries
        ]


def _entries(model: Model, inputs: int, outputs: int) -> list[Entry]:
    entries = [Entry(Layer((inputs,)), 0, "input_norm")]
    if model.input_norm:
        entries.append(Entry(LayerNorm((inputs,)), 0, "input_norm"))
    output = OUTPUT.model_copy(update={"units": outputs})  # unchecked, as outputs have no limit
    groups = 0
    for number, spec in enumerate([*model.layers, output], 1):
        layers, below = [], entries[-1].layer.shape
        for kind in KINDS:
            if layer := kind.of(spec, below, model):
                layers.append(layer)
                below = layer.shape
        if not layers:
            raise TypeError(f"No kind of layer takes {spec!r}.")
        group = f"layers.{groups}"
        entries += [Entry(layer, number, group) for layer in layers[:-1]]
        entries.append(Entry(layers[-1], number, group, spec.activation, spec.dropout))
        groups += any(entry.parameters for entry in entries[-len(layers) :])
    return entries


def _place(entries: list[Entry], pieces: list[dict[str, Shape]], dtype: str) -> int:
    """Lay each entry's named pieces end to end, and give their total length."""
    end = 0
    for name in COLUMNS:
        for entry, shapes in zip(entries, pieces, strict=True):
            if name in shapes:
                entry.starts[name] = end
                end += padded_size(shapes[name], dtype)
    return end
