"""Fit an `Encoding` to the training rows: what fills a gap, each column's scale, and its bins."""

from dataclasses import replace
from typing import assert_never

import numpy as np

from descentlab.data.encoding import Encoding, Scaling
from descentlab.data.samples import Array, Samples
from descentlab.spec.base import MAX_INPUTS, validated
from descentlab.spec.data import Data, PointsData
from descentlab.spec.refusal import Refusal

# A column's reach is the distance from its median within which this share of its other values lie.
TYPICAL_SHARE = 0.9
FENCE = 3  # reaches, past which a value is an outlier: 4.9 standard deviations of a bell curve
# In standard deviations. A column that had no outliers leaves room to follow a trend past its end.
LIMIT_WITH_OUTLIERS, LIMIT = 2.5, 6.0
ROUNDING = 16 * np.finfo(np.float64).eps
BLOCK_VALUES = 2**21
MOST_BINNED_VALUES = 200_000_000


def fit_encoding(samples: Samples, x: Array, y: Array, validation: Array, data: Data) -> Encoding:
    """`x` and `y` are the training rows of `samples`, and `validation` is like `x`."""
    encoding = Encoding(
        columns=samples.columns,
        source_columns=list(samples.source_columns),
        targets=samples.targets,
        classes=samples.classes,
        pixels=x.dtype == np.uint8,
        features=data.features,
    )
    # Labels of NumPy's types, or of the caller's own, become plain ones that can be saved.
    encoding = validated(Encoding, vars(encoding))
    match data.scaling:
        case "standard":
            encoding, scales_target = _standard(encoding, x, data), data.standardize
        case "robust":
            # Images are not standardised by default, and that must not reach their targets.
            encoding, scales_target = (
                _robust(encoding, x, validation, data),
                data.standardize or encoding.pixels,
            )
        case _:
            assert_never(data.scaling)
    if scales_target and samples.classes is None:
        encoding = replace(encoding, y_scaling=Scaling.fit(y))
    return _binned(encoding, x, data.bins, len(samples.x)) if data.bins else encoding


def _standard(encoding: Encoding, x: Array, data: Data) -> Encoding:
    if not encoding.pixels:
        encoding = replace(encoding, fill=known_mean(x).tolist())
    if not data.standardize:
        return encoding
    return replace(encoding, x_scaling=Scaling.fit(_floats(encoding, x)))


def _robust(encoding: Encoding, x: Array, validation: Array, data: Data) -> Encoding:
    statistics = None
    if not encoding.pixels:
        statistics = _fenced_statistics(x)
        encoding = replace(encoding, fill=statistics[0].tolist())
    if not data.standardize:
        return encoding
    if statistics is None or encoding.features:
        statistics = _fenced_statistics(_floats(encoding, x))
    mean, std, is_indicator, has_outliers = statistics
    mean, std = np.where(is_indicator, 0, mean), np.where(is_indicator, 1, std)
    # One wild validation row would decide when training stops.
    is_wild = np.abs(_floats(encoding, validation) - mean) > LIMIT * std
    has_outliers = np.logical_or(has_outliers, is_wild.any(axis=0))
    # Drawn points are shown on a surface that reaches far beyond them, and it should not bend.
    drawn = isinstance(data, PointsData) and x.shape[1] <= 2 and not has_outliers.any()
    limits = None if drawn else np.where(has_outliers, LIMIT_WITH_OUTLIERS, LIMIT).tolist()
    return replace(encoding, x_scaling=Scaling(mean.tolist(), std.tolist(), limits))


def _floats(encoding: Encoding, x: Array) -> Array:
    return encoding.inputs(x / 255 if encoding.pixels else x)


def known_mean(x: Array) -> Array:
    known = ~np.isnan(x)
    return np.asarray(x.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1))


def _fenced_statistics(x: Array) -> Array:
    """Four rows: each column's mean and spread without its outliers and gaps, whether it holds
    only 0 and 1, and whether it has outliers."""
    found, step = [], max(1, BLOCK_VALUES // len(x))
    for start in range(0, x.shape[1], step):
        values = np.asfortranarray(x[:, start : start + step])  # sorts down a column are quicker
        median = _quantile(values, 0.5)
        offsets = values - median
        offsets[np.abs(offsets) <= ROUNDING * np.abs(median)] = 0
        reach = _quantile(np.where(offsets == 0, np.nan, np.abs(offsets)), TYPICAL_SHARE)
        is_outlier = np.abs(offsets) > FENCE * reach
        fenced = np.where(is_outlier, np.nan, offsets)
        shift = known_mean(fenced)
        unit = np.where(reach > 0, reach, np.maximum(np.abs(median), 1))
        # A column that seldom leaves its median has a tiny deviation, which would scale it up.
        std = np.sqrt(known_mean(np.square((fenced - shift) / unit))).clip(min=0.5) * unit
        is_indicator = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
        has_outliers = is_outlier.any(axis=0)
        found.append([median + shift, np.where(reach > 0, std, unit), is_indicator, has_outliers])
    return np.hstack(found)


def _quantile(x: Array, share: float) -> Array:
    """One of each column's known values, the lower where two are as near. 0 if it has none."""
    places = (share * (np.count_nonzero(~np.isnan(x), axis=0) - 1)).astype(np.intp)
    return np.asarray(np.nan_to_num(np.sort(x, axis=0)[places, np.arange(x.shape[1])]))


def _binned(encoding: Encoding, x: Array, bins: int, rows: int) -> Encoding:
    """A category has no bins, and nor has a column of two values."""
    places = np.linspace(0, len(x) - 1, bins + 1).round().astype(np.intp)
    # Rounded, so that no bin is as narrow as a rounding error.
    quantiles = np.sort(_floats(encoding, x), axis=0)[places].round(9)
    edges = [sorted(set(column)) for column in quantiles.T.tolist()]
    if not encoding.features:
        numeric = [c.categories is None for c in encoding.columns for _ in c.input_names]
        edges = [each if is_number else [] for each, is_number in zip(edges, numeric, strict=True)]
    binned = replace(encoding, bin_edges=[each if len(each) > 2 else [] for each in edges])
    inputs = len(binned.input_names)
    if inputs > MAX_INPUTS or rows * inputs > MOST_BINNED_VALUES:
        raise Refusal(
            f"With these bins, {rows:,} rows have {inputs:,} inputs; the limits are {MAX_INPUTS:,} "
            f"inputs and {MOST_BINNED_VALUES:,} numbers in all. Use fewer bins.",
            "data.bins",
        )
    return binned
