"""Statistics over trials. Arrays are trials × points, with NaN where there is no result."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.experiments.setup import Setup
from descentlab.experiments.study import Cell
from descentlab.wire import Answer

MOST_PROBE_ROWS = 256
MOST_PROBE_VALUES = 4096
GOLDEN_RATIO = (1 + 5**0.5) / 2
# Outputs less targets, given inputs and `Rows.y`.
Residuals = Callable[[Array, Array], Array]


class Band(Answer):
    """A value for each point. `low` and `high` are the quartiles that bound half of its trials."""

    mean: list[float | None]
    median: list[float | None]
    low: list[float | None]
    high: list[float | None]


def listed(values: Iterable[float]) -> list[float | None]:
    return [float(value) if math.isfinite(value) else None for value in values]


def counts(values: Array) -> Array:
    return np.asarray(np.isfinite(values).sum(axis=0))


def mean(values: Array) -> Array:
    count = counts(values)
    return np.asarray(np.nansum(values, axis=0) / np.where(count > 0, count, np.nan))


def quantile(values: Array, share: float) -> Array:
    """As `np.nanquantile`, which loops in Python and warns of points with no result yet."""
    ordered = np.sort(values, axis=0)  # NaN goes last
    place = share * np.maximum(counts(values) - 1, 0)
    points = np.arange(values.shape[1])
    below, above = (ordered[side(place).astype(int), points] for side in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (place % 1))


def median(values: Array) -> Array:
    return quantile(values, 0.5)


def band(values: Array) -> Band:
    return {
        "mean": listed(mean(values)),
        "median": listed(median(values)),
        "low": listed(quantile(values, 0.25)),
        "high": listed(quantile(values, 0.75)),
    }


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
