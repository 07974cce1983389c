"""Finished cells arranged as curves, and their statistics over trials.

Arrays are trials × points, with NaN where there is no result.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.experiments.measures import curve_epochs, error_of
from descentlab.experiments.setup import Setup
from descentlab.experiments.study import Cell
from descentlab.spec.sweep import SweepSpec
from descentlab.wire import Answer, Json

MOST_PROBE_ROWS = 256
MOST_PROBE_VALUES = 4096
GOLDEN_RATIO = (1 + 5**0.5) / 2
# Outputs less targets, given inputs and `Rows.y`.
Residuals = Callable[[Array, Array], Array]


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
        return np.where(np.isfinite(table), table, np.nan)

    def errors(self, part: str) -> Array:
        """Trials × x of the error on the train, validation or test rows."""
        if self.along != "epochs":
            return self.values(lambda record: error_of(record["metrics"], part))
        table = np.full((self.trials, len(self.x)), np.nan)
        for cell in usable(self.cells[0]):
            _, scored, columns = np.intersect1d(cell.arrays["epochs"], self.x, return_indices=True)
            if (errors := error_of(cell.arrays, part)) is not None:
                table[cell.record["trial"], columns] = errors[scored]
        return np.where(np.isfinite(table), table, np.nan)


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
            at={path: value for path, value in spec.point(points[0]).items() if path != along},
            x=[values[place] for place in order],
            points=points,
            cells=[grouped[point] for point in points],
            trials=spec.repeats,
        )
        for points in rows[wanted][:, order].tolist()
    ]


def _over_epochs(spec: SweepSpec, point: int, cells: list[Cell]) -> Series:
    at = spec.point(point)
    epochs = list(curve_epochs(spec.train_spec(at).training.epochs))
    return Series("epochs", at, epochs, [point] * len(epochs), [cells] * len(epochs), spec.repeats)


def main_axis(spec: SweepSpec) -> str:
    """The chosen axis, else the likeliest to show double descent, else the longest."""
    if spec.along:
        return spec.along
    varied = [path for path, values in spec.axes.items() if len(values) > 1]
    if not varied:
        return "epochs" if spec.method == "descent" else next(iter(spec.axes))
    usual = [path for path in ("width", "data.train_size") if path in varied]
    return usual[0] if usual else max(varied, key=lambda path: len(spec.axes[path]))


def cells_by_point(spec: SweepSpec, cells: Sequence[Cell]) -> list[list[Cell]]:
    grouped: list[list[Cell]] = [[] for _ in range(spec.point_count)]
    for cell in sorted(cells, key=lambda cell: cell.index):
        grouped[spec.place(cell.index)[1]].append(cell)
    return grouped


def usable(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.record["status"] == "done"]


def are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


class Band(Answer):
    """A value for each point. `low` and `high` are the quartiles that bound half of its trials."""

    mean: list[float | None]
    median: list[float | None]
    low: list[float | None]
    high: list[float | None]


def band(values: Array) -> Band:
    return {
        "mean": listed(mean(values)),
        "median": listed(median(values)),
        "low": listed(quantile(values, 0.25)),
        "high": listed(quantile(values, 0.75)),
    }


def counts(values: Array) -> Array:
    return np.asarray(np.isfinite(values).sum(axis=0))


def mean(values: Array) -> Array:
    count = counts(values)
    return np.asarray(np.nansum(values, axis=0) / np.where(count > 0, count, np.nan))


def median(values: Array) -> Array:
    return quantile(values, 0.5)


def quantile(values: Array, share: float) -> Array:
    """As `np.nanquantile`, which loops in Python and warns of points with no result yet."""
    ordered = np.sort(values, axis=0)  # NaN goes last
    place = share * np.maximum(counts(values) - 1, 0)
    points = np.arange(values.shape[1])
    below, above = (ordered[side(place).astype(int), points] for side in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (place % 1))


def listed(values: Iterable[float]) -> list[float | None]:
    return [float(value) if math.isfinite(value) else None for value in values]


def probe(setup: Setup, shared: Prepared, residuals: Residuals) -> dict[str, Array]:
    """Try a model of `setup` on some of `shared`'s test rows."""
    test, samples, encoding = shared.test.index, shared.samples, setup.data.encoding
    count = min(MOST_PROBE_ROWS, MOST_PROBE_VALUES // setup.outputs)
    # Every trial ranks the rows in this one scattered order, so their picks overlap.
    rows = np.sort(test[np.argsort(test * GOLDEN_RATIO % 1)[:count]])
    if not len(rows):
        return {}
    y = encoding.y_scaling.apply(samples.y[rows]) if encoding.y_scaling else samples.y[rows]
    found = residuals(encoding.inputs(samples.x[rows]), y)
    return {"probe_rows": rows.astype(np.int32), "probe_residuals": found.astype(np.float64)}


def bias_and_variance(cells: Sequence[Cell]) -> tuple[float, float]:
    """Unbiased estimates that add up to the probe rows' MSE. The bias² includes the data's noise.

    They rest on several trials' residuals for the same rows, which each cell keeps from `probe`.
    Under a huge variance the bias cannot be measured, and is NaN.
    """
    probes = [cell.arrays for cell in cells if "probe_rows" in cell.arrays]
    if len(probes) < 2:
        return np.nan, np.nan
    rows, residuals = (
        np.concatenate([arrays[name] for arrays in probes])
        for name in ("probe_rows", "probe_residuals")
    )
    _, row, tries = np.unique(rows, return_inverse=True, return_counts=True)
    repeated = tries > 1
    if repeated.sum() < 2:
        return np.nan, np.nan
    centre = np.column_stack([np.bincount(row, column) for column in residuals.T]) / tries[:, None]
    error, spread = (
        np.bincount(row, (values**2).mean(axis=1))[repeated]
        for values in (residuals, residuals - centre[row])
    )
    variance = spread / (tries[repeated] - 1)
    bias = error / tries[repeated] - variance
    measurable = bias.mean() >= 2 * bias.std(ddof=1) / np.sqrt(len(bias))
    return float(bias.mean()) if measurable else np.nan, float(variance.mean())
