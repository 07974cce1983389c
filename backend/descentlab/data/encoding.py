"""The steps between the user's units and the network's.

An `Encoding`'s fields are a released format, in saved files and in the store. The exported script
copies this source, so whatever it calls may use only NumPy and the standard library.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from descentlab.data.rows import FIELD, RowReader
from descentlab.data.samples import Array, Column, Label, numbered_names
from descentlab.spec.data import Feature, Task
from descentlab.spec.refusal import Refusal

BEND = 2.0
RAMP = 0.4
FEATURES: dict[Feature, Callable[[Array], Array]] = {
    "x1": lambda x: x[:, 0],
    "x2": lambda x: x[:, 1],
    "x1^2": lambda x: x[:, 0] ** 2,
    "x2^2": lambda x: x[:, 1] ** 2,
    "x1*x2": lambda x: x[:, 0] * x[:, 1],
    "sin(x1)": lambda x: np.sin(x[:, 0]),
    "sin(x2)": lambda x: np.sin(x[:, 1]),
}


@dataclass(frozen=True)
class Scaling:
    """Maps a value to (value − mean) / std, a column each.

    Past its column's limit the result bends smoothly, and gains at most `BEND` more.
    """

    mean: list[float]
    std: list[float]
    limits: list[float] | None = None

    @classmethod
    def fit(cls, values: Array) -> Self:
        # Rounding gives a constant column a tiny spread, so compare its extremes instead.
        constant = values.min(axis=0) == values.max(axis=0)
        std = values.std(axis=0)
        return cls(
            mean=np.where(constant, values[0], values.mean(axis=0)).tolist(),
            std=np.where(constant | (std == 0), 1.0, std).tolist(),
        )

    def apply(self, values: Array) -> Array:
        scaled: Array = values - np.array(self.mean)
        scaled /= np.array(self.std)
        if self.limits:
            limits = np.broadcast_to(self.limits, scaled.shape)
            is_far = np.abs(scaled) > limits
            far, limit = scaled[is_far], limits[is_far]
            scaled[is_far] = np.copysign(limit + BEND * np.tanh((np.abs(far) - limit) / BEND), far)
        return scaled

    def undo(self, values: Array) -> Array:
        return np.asarray(values * np.array(self.std) + np.array(self.mean))


@dataclass(frozen=True)
class Encoding:
    """Raw rows become numbers (one-hot), then have gaps filled, features made, and are scaled.

    Last, each bin adds an input that rises by `RAMP` across it and is flat on either side.
    """

    columns: list[Column]
    targets: list[str]
    classes: list[Label] | None = None
    source_columns: list[str] = field(default_factory=list)
    pixels: bool = False
    fill: list[float] | None = None
    features: list[Feature] | None = None
    x_scaling: Scaling | None = None
    y_scaling: Scaling | None = None
    bin_edges: list[list[float]] | None = None  # for each scaled input; empty if it has no bins

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def number_names(self) -> list[str]:
        """The inputs after one-hot encoding and before features."""
        return [name for column in self.columns for name in column.input_names]

    @property
    def input_names(self) -> list[str]:
        """What the network's first layer sees."""
        names = list(self.features or self.number_names)
        bins = zip(names, self.bin_edges or (), strict=False)
        return names + [f"{name}, bin {at}" for name, edges in bins for at in range(1, len(edges))]

    def numbers(self, rows: Any) -> Array:
        """Raw rows (lists, objects by name, an array or a data frame) as one-hot numbers."""
        numbered = [column.name for column in self.columns] == numbered_names(len(self.columns))
        has_names = bool(self.source_columns) or not (numbered or self.pixels)
        reader = RowReader(self.columns, self.targets, self.source_columns, has_names)
        numbers = reader.numbers(rows)
        if self.pixels:
            return _as_pixels(numbers, getattr(rows, "dtype", None) == np.uint8)
        if any(column.gap_number for column in self.columns):
            marks = [c.gap_number or np.nan for c in self.columns for _ in c.input_names]
            return np.where(numbers == marks, np.nan, numbers)
        return numbers

    def inputs(self, numbers: Array) -> Array:
        """One-hot numbers as the network's inputs. Unscaled pixels stay bytes."""
        if numbers.dtype == np.uint8:
            if self.x_scaling is None and self.features is None and self.bin_edges is None:
                return numbers
            numbers = numbers / 255
        if self.fill is not None:
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        numbers = _with_features(numbers, self.features)
        scaled = self.x_scaling.apply(numbers) if self.x_scaling else numbers
        return _with_bins(scaled, self.bin_edges) if self.bin_edges else scaled

    def target_units(self, outputs: Array) -> Array:
        """A regression's outputs in the user's units."""
        return self.y_scaling.undo(outputs) if self.y_scaling else outputs


def _with_features(x: Array, features: Sequence[Feature] | None) -> Array:
    if features is None:
        return x
    if x.shape[1] > 2:
        raise Refusal(
            f"Features are for one or two inputs, and this data has {x.shape[1]}. Leave them out.",
            "data.features",
        )
    if x.shape[1] == 1 and any("x2" in feature for feature in features):
        raise Refusal("This data has one input, so there is no x2.", "data.features")
    return np.column_stack([FEATURES[feature](x) for feature in features])


def _with_bins(x: Array, bin_edges: Sequence[Sequence[float]]) -> Array:
    """Each ramp is 0 where its column is, so most values are zeros, which the engine skips."""
    end = x.shape[1]
    inputs = np.empty((len(x), end + sum(len(edges[1:]) for edges in bin_edges)))
    inputs[:, :end] = x
    for column, edges in enumerate(bin_edges):
        if edges:
            low, high = np.array(edges[:-1]), np.array(edges[1:])
            rise = np.clip(x[:, column, None], low, high) - np.clip(0, low, high)
            inputs[:, end : end + len(low)] = rise * (RAMP / (high - low))
            end += len(low)
    return inputs


def _as_pixels(numbers: Array, are_bytes: bool) -> Array:
    """Images from 0 to 1. One with a value above 1 is taken to run from 0 to 255."""
    if not ((numbers >= 0) & (numbers <= 255)).all():
        raise Refusal("Pixels run from 0 to 1, or from 0 to 255, with no gaps.", FIELD)
    are_bright = numbers.max(axis=1, keepdims=True, initial=0) > 1
    return numbers / np.where(are_bytes | are_bright, 255, 1)
