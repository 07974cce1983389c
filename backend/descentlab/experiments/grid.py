"""The window on data with one or two inputs, and the points of a grid across it."""

from dataclasses import dataclass, field
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array

Range = tuple[float, float]
PLANE: Range = (-6.0, 6.0)  # where generated and drawn points lie
_GRIDS: "WeakKeyDictionary[Prepared, Grid | None]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Grid:
    """In the user's units. For one input, `y` is the range of the first target, or 0 to 1."""

    encoding: Encoding
    dimensions: int
    x: Range
    y: Range
    _inputs: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Prepared) -> "Grid | None":
        """None if the data has more than two inputs."""
        if data not in _GRIDS:
            _GRIDS[data] = cls._around(data) if data.samples.x.shape[1] <= 2 else None
        return _GRIDS[data]

    @classmethod
    def _around(cls, data: Prepared) -> Self:
        numbers = data.samples.x
        ranges = [_range(column) for column in numbers.T]
        reach = float(np.abs(numbers[~np.isnan(numbers)]).max(initial=0))
        # A fixed window keeps the picture still while points are drawn or jittered.
        if 2.5 < reach <= PLANE[1]:
            ranges = [PLANE] * len(ranges)
        if len(ranges) == 1:
            parts = data.parts.values()
            targets = (data.encoding.target_units(rows.y)[:, 0] for rows in parts)
            ranges.append((0, 1) if data.samples.classes else _range(np.concatenate([*targets])))
        return cls(data.encoding, numbers.shape[1], ranges[0], ranges[1])

    @property
    def bounds(self) -> dict[str, Range]:
        return {"x": self.x, "y": self.y}

    def shape(self, side: int) -> list[int]:
        return [side] * self.dimensions

    def points(self, side: int) -> Array:
        """`side` points an axis, from bound to bound: x₁ runs fastest, and x₂ upwards."""
        axes = [np.linspace(*span, side) for span in (self.x, self.y)[: self.dimensions]]
        return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])

    def inputs(self, side: int) -> Array:
        """The same points as the network's inputs."""
        if side not in self._inputs:
            self._inputs[side] = self.encoding.inputs(self.points(side))
        return self._inputs[side]


def _range(values: Array) -> Range:
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    margin = 0.08 * (high - low) or max(0.1 * abs(low), 1)
    return low - margin, high + margin
