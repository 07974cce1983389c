"""Inputs and targets as arrays, or as anything that NumPy makes one of."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from descentlab.api.columns import check_lengths
from descentlab.data.samples import Array, Samples
from descentlab.spec.limits import MAX_MAGNITUDE, MAX_ROWS
from descentlab.spec.refusal import Refusal
from descentlab.spec.split import Task


def input_array(x: Any) -> Array:
    try:
        rows = np.asarray(np.ma.filled(x.astype(float), np.nan) if np.ma.isMaskedArray(x) else x)
    except ValueError:
        raise Refusal("Every row needs the same number of inputs.", "x") from None
    if rows.dtype.kind in "UO" and rows.ndim:
        rows = np.asarray(x, object)  # numbers among words stay numbers
        if not any(isinstance(cell, str) for cell in rows.flat):
            with suppress(TypeError, ValueError, OverflowError):
                rows = rows.astype(np.float64)  # None is a gap
    if rows.ndim == 0 or rows.size == 0 or rows.dtype.kind == "c":
        raise Refusal("Give rows of inputs: a dense array, a data frame or a file's path.", "x")
    if len(rows) > MAX_ROWS:
        raise Refusal(f"The limit is {MAX_ROWS:,} rows. Use a sample of them.", "x")
    return rows


def is_image(rows: Array) -> bool:
    return rows.dtype == np.uint8 and rows.ndim > 2


def array_samples(rows: Array, y: Any, task: Task | None) -> Samples:
    # A copy, so that a result is not changed by what later happens to the caller's array.
    x = rows.astype(np.uint8 if is_image(rows) else np.float64, order="C").reshape(len(rows), -1)
    if max(np.fmax.reduce(x, None), -float(np.fmin.reduce(x, None))) > MAX_MAGNITUDE:
        raise Refusal(f"Inputs must lie within ±{MAX_MAGNITUDE:g}. Give NaN for a gap.", "x")
    gaps = 0 if is_image(rows) else np.count_nonzero(np.isnan(x))
    if gaps == x.size:
        raise Refusal("Every input is a gap, which leaves nothing to learn from.", "x")
    targets = y if isinstance(y, list | tuple) else np.asarray(y)
    check_lengths(x, targets)
    if np.ma.is_masked(y) or _has_gaps(targets):
        raise Refusal("Some rows have no target. Drop them.", "y")
    if str(getattr(y, "dtype", "")).lower().startswith("categor"):
        task = task or "classification"
    try:
        samples = Samples.from_arrays(x, targets, task)
    except Refusal as refusal:
        raise Refusal(refusal.message, "y") from None
    notes = (f"Gaps in the inputs, filled from the training rows: {gaps:,}.",) if gaps else ()
    return replace(samples, notes=notes)


def _has_gaps(targets: Any) -> bool:
    if isinstance(targets, np.ndarray) and targets.dtype != object:
        return targets.dtype.kind == "f" and bool(np.isnan(targets).any())
    # Among words, NumPy would turn NaN into the label "nan".
    return any(map(is_gap, targets))


def is_gap(cell: Any) -> bool:
    if isinstance(cell, float | np.floating):
        return bool(np.isnan(cell))
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")
