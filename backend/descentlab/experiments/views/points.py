"""The data as a page draws it, and the window and grid on data with one or two inputs."""

from dataclasses import dataclass, field
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.prepare import Prepared, Rows
from descentlab.data.samples import Array

Range = tuple[float, float]
PLANE: Range = (-6.0, 6.0)  # where generated and drawn points lie
_GRIDS: "WeakKeyDictionary[Prepared, Grid | None]" = WeakKeyDictionary()
MOST_POINTS = 2000  # of each part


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


def shown(rows: Rows) -> slice:
    """Which of a part's rows are drawn."""
    return slice(None, None, -(-len(rows) // MOST_POINTS))


def describe_points(data: Prepared) -> dict[str, Any]:
    """Inputs (if at most two) and each row's class index or first target, in the user's units."""
    encoding, grid = data.encoding, Grid.of(data)

    def part(rows: Rows) -> dict[str, Any]:
        index, y = rows.index[shown(rows)], rows.y[shown(rows)]
        x = {"x": data.samples.x[index].astype(np.float64)} if grid else {}
        y = y if encoding.classes else encoding.target_units(y)[:, 0]
        return {**x, "y": y.astype(np.float64), "index": index.astype(np.int32)}

    return {
        "task": encoding.task,
        "classes": encoding.classes,
        "input_names": encoding.number_names,
        "feature_names": encoding.input_names,
        "target_names": encoding.targets,
        "sizes": data.sizes,
        "total": len(data.samples.x),
        "bounds": grid.bounds if grid else None,
        "notes": list(data.samples.notes),
        "parts": {name: part(rows) for name, rows in data.parts.items()},
    }
