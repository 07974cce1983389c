"""Statistics over trials. Arrays are trials × points, with NaN where there is no result."""

import math
from collections.abc import Iterable

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.study import Json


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


def band(values: Array) -> Json:
    """Each point's mean and median, and the quartiles that bound half of its trials."""
    return {
        "mean": listed(mean(values)),
        "median": listed(median(values)),
        "low": listed(quantile(values, 0.25)),
        "high": listed(quantile(values, 0.75)),
    }
