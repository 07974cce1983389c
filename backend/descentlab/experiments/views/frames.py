"""What the stream's pages draw: the data, and one epoch of a run as a frame of under 256 KB."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Literal, NotRequired, Self
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.prepare import Prepared, Rows
from descentlab.data.samples import Array, Label
from descentlab.engine.network import Network
from descentlab.experiments.fitted import FittedModel, chosen_classes, outputs_of
from descentlab.experiments.run import Run
from descentlab.spec.data import Task
from descentlab.wire import Answer, EpochAnswer, Integers, Matrix, Real, RunAnswer, Tensor, Vector

Range = tuple[float, float]
PLANE: Range = (-6.0, 6.0)  # where generated and drawn points lie
MOST_POINTS = 2000  # of each part
MOST_SAMPLED_ROWS = 500
MOST_SAMPLED_VALUES = 2_000_000  # rows × units
SURFACE_SIDE, CURVE_POINTS, UNIT_SIDE = 100, 200, 25
MOST_SURFACE_BYTES = 80_000
MOST_WEIGHT_BYTES = 88_000
MOST_LAYER_HEATMAPS, MOST_HEATMAPS = 16, 96
MOST_CONFUSED_CLASSES = 30
# Parameters × rows that one picture may cost: about 10 ms.
MOST_WORK = 1e9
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
    target_scale: float | None
    """Times the root of an MSE, it is the RMSE. Null for classes, or for targets scaled apart."""
    sizes: dict[str, int]
    total: int
    """The source's rows."""
    bounds: Bounds | None
    notes: list[str]
    parts: dict[str, DrawnRows]
    """Up to 2,000 rows of each."""


def describe_points(data: Prepared) -> Points:
    encoding, grid = data.encoding, Grid.of(data)
    scales = set(encoding.y_scaling.std if encoding.y_scaling else [1.0])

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
        "target_scale": scales.pop() if len(scales) == 1 and not encoding.classes else None,
        "sizes": data.sizes,
        "total": len(data.samples.x),
        "bounds": grid.bounds if grid else None,
        "notes": list(data.samples.notes),
        "parts": {name: part(rows) for name, rows in data.parts.items()},
    }


class ThinnedLayer(Answer):
    weight: Matrix
    bias: Vector
    shape: list[int]
    """The whole layer's outputs and inputs."""
    step: list[int]
    """A large layer keeps every `step`-th row and column."""


class Surface(Answer):
    """The outputs over a grid on which x₁ runs fastest, and x₂ upwards."""

    shape: list[int]
    bounds: Bounds
    range: list[Real]
    values: Tensor
    """With one input, numbers in the user's units. With two, bytes that run across `range`."""


class Heatmaps(Answer):
    shape: list[int]
    scale: Vector
    values: Tensor
    """For each unit, bytes of 128 + 127 a / `scale` over the grid."""


class Frame(EpochAnswer):
    type: Literal["frame"]
    metrics: dict[str, Real]
    weights: list[ThinnedLayer]
    confusion: NotRequired[dict[str, list[list[int]]]]
    """For each part that is quick to score: counts, with a row for each true class."""
    predicted: NotRequired[dict[str, Vector]]
    """For each part's drawn points, in a regression that has no `surface`."""
    surface: NotRequired[Surface]
    """Only for one or two inputs."""
    units: NotRequired[list[Heatmaps | None]]
    """Each layer's a, from the inputs on; null for a wide layer."""


def frame(run: Run, units: bool = False, kept: bool = False) -> Frame:
    model, data = run.kept if kept else run.model, run.setup.data
    # A refitted model has seen the validation rows, so the run says who answers for each part.
    kept_logits = run.kept_logits() if kept else {}

    def logits(part: str, places: slice = slice(None)) -> Array:
        return (
            kept_logits[part][places] if kept else model.network.logits(data.parts[part].x[places])
        )

    built: Frame = {
        "type": "frame",
        "epoch": run.summary()["kept_epoch"] if kept else run.epoch,
        "metrics": run.summary()["metrics"] if kept else run.metrics,
        "weights": _weights(model.network),
    }
    if classes := data.encoding.classes:
        built["confusion"] = {
            name: confusion(rows.y, chosen_classes(logits(name)), len(classes)).tolist()
            for name, rows in data.parts.items()
            if len(classes) <= MOST_CONFUSED_CLASSES
            and (kept or len(rows) * model.network.architecture.length <= MOST_WORK)
        }
    if grid := Grid.of(data):
        built["surface"] = surface(model, grid)
        if units:
            built["units"] = unit_heatmaps(model, grid)
    elif not classes:
        built["predicted"] = {
            name: data.encoding.target_units(logits(name, shown(rows)))[:, 0].copy()
            for name, rows in data.parts.items()
        }
    return built


def _weights(network: Network) -> list[ThinnedLayer]:
    """Small layers go whole. The rest share what is left, and skip rows and columns to fit."""
    left = MOST_WEIGHT_BYTES // network.parameters.itemsize
    thinned: dict[int, ThinnedLayer] = {}
    by_size = sorted(enumerate(network.layers), key=lambda entry: entry[1].weight.size)
    for done, (index, layer) in enumerate(by_size):
        share = left // (len(by_size) - done)
        rows, columns = layer.weight.shape
        down = across = 1
        while (size := -(-rows // down) * (-(-columns // across) + 1)) > share:
            if rows / down > columns / across:
                down += 1
            else:
                across += 1
        left -= size
        thinned[index] = {
            "weight": layer.weight[::down, ::across].copy(),
            "bias": layer.bias[::down].copy(),
            "shape": [rows, columns],
            "step": [down, across],
        }
    return [thinned[index] for index in range(len(thinned))]


def surface(model: FittedModel, grid: Grid) -> Surface:
    architecture = model.network.architecture
    most_points = min(MOST_SURFACE_BYTES / architecture.outputs, MOST_WORK / architecture.length)
    if grid.dimensions == 1:
        side = max(min(CURVE_POINTS, int(most_points / 8)), 8)
    else:
        side = max(min(SURFACE_SIDE, math.isqrt(int(most_points))), 8)
    values = model.outputs(grid.inputs(side))
    low, high = 0.0, 1.0
    if model.encoding.classes is None:
        values = np.nan_to_num(model.encoding.target_units(values), posinf=0, neginf=0)
        low, high = float(values.min()), float(values.max())
    if grid.dimensions == 2:
        values = _as_bytes(values - low, 255 / ((high - low) or 1), 0.5)
    shape = [*grid.shape(side), architecture.outputs]
    values = np.ascontiguousarray(values).reshape(shape)
    return {"shape": shape, "bounds": grid.bounds, "range": [low, high], "values": values}


def unit_heatmaps(model: FittedModel, grid: Grid) -> list[Heatmaps | None]:
    network = model.network
    wanted, left = [], MOST_HEATMAPS
    for size in network.architecture.sizes:
        wanted.append(size <= min(MOST_LAYER_HEATMAPS, left))
        left -= size * wanted[-1]
    if not any(wanted) or network.architecture.length * UNIT_SIDE**2 > MOST_WORK:
        return [None] * len(wanted)
    *inner, last = (layer.a for layer in network.trace(grid.inputs(UNIT_SIDE)))
    layers = [*inner, outputs_of(last, model.objective)]
    heatmaps = _heatmaps([a for a, want in zip(layers, wanted, strict=True) if want], grid)
    return [next(heatmaps) if want else None for want in wanted]


def _heatmaps(layers: list[Array], grid: Grid) -> Iterator[Heatmaps]:
    # All the layers at once, since NumPy's calls cost more than their arithmetic here.
    by_unit = np.empty((sum(a.shape[1] for a in layers), len(layers[0])), layers[0].dtype)
    np.concatenate([a.T for a in layers], out=by_unit)
    scale = np.abs(by_unit).max(axis=1)
    values = _as_bytes(by_unit, 127 / np.maximum(scale, 1e-30)[:, None], 128.5)
    for start, end in pairwise(accumulate((a.shape[1] for a in layers), initial=0)):
        own, shape = slice(start, end), [end - start, *grid.shape(UNIT_SIDE)]
        yield {"shape": shape, "scale": scale[own], "values": values[own].reshape(shape)}


def _as_bytes(values: Array, factor: Array | float, shift: float) -> Array:
    # A network on the brink of diverging overflows off the data.
    with np.errstate(invalid="ignore"):
        return np.asarray(values * factor + shift).astype(np.uint8)


def confusion(labels: Array, chosen: Array, classes: int) -> Array:
    """Counts, with a row for each true class."""
    return np.bincount(labels * classes + chosen, minlength=classes**2).reshape(classes, classes)
