"""Inputs and targets as callers hold them: arrays, data frames, dicts of columns and records."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from descentlab.data.samples import Array, Samples, is_gap, listed
from descentlab.data.tables.table import MAX_CELLS
from descentlab.sdk.settings import plain
from descentlab.spec.base import MAX_MAGNITUDE, MAX_ROWS
from descentlab.spec.data import Task
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json


def input_array(x: Any) -> Array:
    if hasattr(x, "toarray"):
        if math.prod(x.shape) > MAX_CELLS:
            raise Refusal(
                f"A sparse matrix is made dense, so it can have {MAX_CELLS:,} cells.", "x"
            )
        x = x.toarray()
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
        raise Refusal("Give rows of inputs: an array, a data frame or a file's path.", "x")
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
    if task == "classification":
        targets = _class_numbers(targets)
    try:
        samples = Samples.from_arrays(x, targets, task)
    except Refusal as refusal:
        raise Refusal(refusal.message, "y") from None
    notes = (f"Gaps in the inputs, filled from the training rows: {gaps:,}.",) if gaps else ()
    return replace(samples, notes=notes)


def _class_numbers(targets: Any) -> Any:
    """One-hot rows name their classes by place."""
    with suppress(ValueError):
        rows = np.asarray(targets)
        is_table = rows.ndim == 2 and rows.shape[1] > 1 and rows.dtype.kind in "biuf"
        if is_table and np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all():
            return rows.argmax(axis=1)
    return targets


def _has_gaps(targets: Any) -> bool:
    if isinstance(targets, np.ndarray) and targets.dtype != object:
        return targets.dtype.kind == "f" and bool(np.isnan(targets).any())
    # Among words, NumPy would turn NaN into the label "nan".
    return any(map(is_gap, targets))


def as_columns(rows: Any, field: str = "x") -> dict[str, Any] | None:
    """None for what has no column names, such as an array."""
    if isinstance(rows, list | tuple) and rows and all(isinstance(r, Mapping) for r in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        rows = {name: [row.get(name) for row in rows] for name in names}
    if isinstance(rows, Mapping):
        labels = list(rows)
    elif isinstance(rows, np.ndarray) and rows.dtype.names:
        labels = list(rows.dtype.names)
    elif hasattr(rows, "columns"):
        labels = list(rows.columns)
    else:
        return None
    columns = {str(label): rows[label] for label in labels}
    if len(columns) < len(labels):
        raise Refusal("Two columns have the same name. Rename one.", field)
    return columns


def target_named(data: Json, y: Any) -> Any:
    names = plain(y) if y is not None else data.get("target")
    if not all(isinstance(name, str) for name in (names if isinstance(names, list) else [names])):
        raise Refusal("Name the column to predict: y='price', or --target price.", "data.target")
    return names


def target_columns(y: Any) -> dict[str, Any]:
    if (columns := as_columns(y, "y")) is not None:
        return columns
    cells = y if isinstance(y, np.ndarray) or getattr(y, "ndim", 0) == 1 else np.asarray(y, object)
    is_ragged = isinstance(y, list | tuple) and any(
        isinstance(c, list | tuple | np.ndarray) for c in cells.flat
    )
    if cells.ndim > 2 or is_ragged:
        raise Refusal("Give each row a label, a number, or the same number of numbers.", "y")
    if cells.ndim == 2:
        numbered = enumerate(cells.T.tolist(), 1)
        return {f"y{number}" if cells.shape[1] > 1 else "y": column for number, column in numbered}
    return {str(getattr(y, "name", None) or "y"): y}


def with_targets(x: Mapping[str, Any], y: Any, data: Json) -> tuple[dict[str, Any], Any]:
    """The columns of `x`, with those of `y` unless it names some; and the targets' names."""
    if y is None or np.isscalar(y):
        return dict(x), target_named(data, None if y is None else str(y))
    are_names = isinstance(y, list | tuple) and all(isinstance(n, str) and n in x for n in y)
    if are_names and 0 < len(y) == len(set(y)):
        return dict(x), list(y)
    targets = target_columns(y)
    if "y" in x and list(targets) == ["y"] and getattr(y, "name", None) is None:
        targets = {"target": targets["y"]}
    if shared := sorted(x.keys() & targets.keys()):
        raise Refusal(
            f"x has a column {listed(shared)} too, and a target cannot be an input. Drop or "
            "rename it, or give its name as y.",
            "y",
        )
    check_lengths(next(iter(x.values()), ()), next(iter(targets.values()), ()))
    return {**x, **targets}, next(iter(targets)) if len(targets) == 1 else list(targets)


def check_lengths(x: Any, y: Any) -> None:
    if not hasattr(x, "__len__") or not hasattr(y, "__len__") or getattr(y, "ndim", 1) == 0:
        raise Refusal("Give the inputs and the targets as lists, arrays or columns.", "y")
    if len(x) != len(y):
        raise Refusal(f"x has {len(x):,} rows but y has {len(y):,}.", "y")


def stacked(pieces: Sequence[Any]) -> Any:
    """Columns or targets end to end, keeping their type."""
    first = pieces[0]
    if len(pieces) == 1:
        return first
    if all(hasattr(piece, "iloc") for piece in pieces):
        import pandas

        whole = pandas.concat(pieces, ignore_index=True)
        return whole.astype("category") if str(getattr(first, "dtype", "")) == "category" else whole
    arrays = [
        piece if isinstance(piece, np.ndarray) else np.asarray(piece, object) for piece in pieces
    ]
    if len({array.shape[1:] for array in arrays}) > 1:
        raise Refusal("Give the held-out rows as many targets as the training rows have.", "y")
    kinds = {"masked" if np.ma.is_masked(array) else array.dtype.kind for array in arrays}
    if len(kinds) == 1 and not kinds & {"masked", "O"}:
        return np.concatenate(arrays)
    return [cell for array in arrays for cell in array.tolist()]


def group_numbers(groups: Any, count: int, total: int) -> Array:
    """A number for each of the first `count` of `total` rows. The others have no group."""
    if np.ndim(groups) != 1 or len(groups) != count:
        raise Refusal(f"Give one group for each of the {count:,} rows of x.", "groups")
    numbers: dict[Any, int] = {}
    cells = np.asarray(groups, object).tolist()
    found = [np.nan if is_gap(cell) else numbers.setdefault(cell, len(numbers)) for cell in cells]
    return np.array([*found, *[np.nan] * (total - count)])
