"""The data as a page draws it: which rows, and the window and grid on one or two inputs."""

from dataclasses import dataclass, field
from typing import NotRequired, Self
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.prepare import Prepared, Rows
from descentlab.data.samples import Array, Label
from descentlab.engine.network import Network
from descentlab.spec.data import Task
from descentlab.wire import Answer, Integers, Matrix, RunAnswer, Vector

Range = tuple[float, float]
PLANE: Range = (-6.0, 6.0)  # where generated and drawn points lie
MOST_POINTS = 2000  # of each part
MOST_SAMPLED_ROWS = 500
MOST_SAMPLED_VALUES = 2_000_000  # rows × units
_GRIDS: "WeakKeyDictionary[Prepared, Grid | None]" = WeakKeyDictionary()


class Bounds(Answer):
    """The window on data with one or two inputs, in the user's units."""

    x: Range
    y: Range
    """For one input, the range of the first target, or 0 to 1."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Evenly spaced points within `Bounds`."""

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
    def bounds(self) -> Bounds:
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


def rows_at(rows: Rows, places: Array) -> Rows:
    return Rows(rows.x[places], rows.y[places], rows.index[places])


def sample(rows: Rows, network: Network, most: int = MOST_SAMPLED_ROWS) -> Rows:
    """All the rows, or the same random few at every epoch."""
    count = max(8, min(most, MOST_SAMPLED_VALUES // sum(network.architecture.sizes)))
    if len(rows) <= count:
        return rows
    # Not every kth row: classes often take turns.
    return rows_at(rows, np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False)))


def held_out(data: Prepared) -> tuple[str, Rows]:
    """The test rows, or else the validation or the training ones, with the part's name."""
    return list(data.parts.items())[-1]


class DrawnRows(Answer):
    x: NotRequired[Matrix]
    """Only for one or two inputs."""
    y: Vector
    """Each row's class index, or its first target."""
    index: Integers
    """Each row's place in the source."""


class Points(RunAnswer):
    """In the user's units."""

    task: Task
    classes: list[Label] | None
    input_names: list[str]
    feature_names: list[str]
    """What the first layer sees."""
    target_names: list[str]
    sizes: dict[str, int]
    total: int
    """The source's rows."""
    bounds: Bounds | None
    notes: list[str]
    parts: dict[str, DrawnRows]
    """Up to 2,000 rows of each."""


def describe_points(data: Prepared) -> Points:
    encoding, grid = data.encoding, Grid.of(data)

    def part(rows: Rows) -> DrawnRows:
        index, y = rows.index[shown(rows)], rows.y[shown(rows)]
        y = y if encoding.classes else encoding.target_units(y)[:, 0]
        drawn = DrawnRows(y=y.astype(np.float64), index=index.astype(np.int32))
        if grid:
            drawn["x"] = data.samples.x[index].astype(np.float64)
        return drawn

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
