"""Finished cells arranged as curves: one axis along each, and the other axes held still."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.measures import curve_epochs, error_of
from descentlab.experiments.study import Cell
from descentlab.spec.sweep import SweepSpec
from descentlab.wire import Json


@dataclass(frozen=True, eq=False)
class Series:
    """One curve. `points[i]` is the sweep's point number at `x[i]`, and `cells[i]` its cells."""

    along: str
    at: Json
    x: list[Any]
    points: list[int]
    cells: list[list[Cell]]
    trials: int

    @property
    def ordered(self) -> bool:
        return are_numbers(self.x) and self.along != "data.seed"

    @property
    def records(self) -> Iterator[Json]:
        return (cell.record for cells in self.cells for cell in cells)

    def values(self, read: Callable[[Json], Any]) -> Array:
        """Trials × x of what `read` finds in each record. A diverged cell gives NaN."""
        table = np.full((self.trials, len(self.x)), np.nan)
        for column, cells in enumerate(self.cells):
            for cell in usable(cells):
                table[cell.record["trial"], column] = read(cell.record)
        return finite_or_nan(table)

    def errors(self, part: str) -> Array:
        """Trials × x of the error on the train, validation or test rows."""
        if self.along != "epochs":
            return self.values(lambda record: error_of(record["metrics"], part))
        table = np.full((self.trials, len(self.x)), np.nan)
        for cell in usable(self.cells[0]):
            _, scored, columns = np.intersect1d(cell.arrays["epochs"], self.x, return_indices=True)
            if (errors := error_of(cell.arrays, part)) is not None:
                table[cell.record["trial"], columns] = errors[scored]
        return finite_or_nan(table)


def are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def finite_or_nan(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def usable(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.record["status"] == "done"]


def cells_by_point(spec: SweepSpec, cells: Sequence[Cell]) -> list[list[Cell]]:
    grouped: list[list[Cell]] = [[] for _ in range(spec.point_count)]
    for cell in sorted(cells, key=lambda cell: cell.index):
        grouped[spec.place(cell.index)[1]].append(cell)
    return grouped


def main_axis(spec: SweepSpec) -> str:
    """The chosen axis, else the likeliest to show double descent, else the longest."""
    if spec.along:
        return spec.along
    varied = [path for path, values in spec.axes.items() if len(values) > 1]
    if not varied:
        return "epochs" if spec.method == "descent" else next(iter(spec.axes))
    usual = [path for path in ("width", "data.train_size") if path in varied]
    return usual[0] if usual else max(varied, key=lambda path: len(spec.axes[path]))


def series_count(spec: SweepSpec) -> int:
    return prod(len(values) for path, values in spec.axes.items() if path != main_axis(spec))


def arrange(spec: SweepSpec, cells: Sequence[Cell], wanted: slice = slice(None)) -> list[Series]:
    along, grouped = main_axis(spec), cells_by_point(spec, cells)
    if along == "epochs":
        points = range(spec.point_count)[wanted]
        return [_over_epochs(spec, point, grouped[point]) for point in points]
    values = spec.axes[along]
    order = np.argsort(values) if are_numbers(values) else np.arange(len(values))
    numbers = np.arange(spec.point_count).reshape([len(axis) for axis in spec.axes.values()])
    rows = np.moveaxis(numbers, list(spec.axes).index(along), -1).reshape(-1, len(values))
    return [
        Series(
            along=along,
            at=_without(spec.point(points[0]), along),
            x=[values[place] for place in order],
            points=points,
            cells=[grouped[point] for point in points],
            trials=spec.trials,
        )
        for points in rows[wanted][:, order].tolist()
    ]


def _over_epochs(spec: SweepSpec, point: int, cells: list[Cell]) -> Series:
    at = spec.point(point)
    epochs = list(curve_epochs(spec.train_spec(at).training.epochs))
    return Series("epochs", at, epochs, [point] * len(epochs), [cells] * len(epochs), spec.trials)


def _without(at: Mapping[str, Any], path: str) -> Json:
    return {name: value for name, value in at.items() if name != path}
