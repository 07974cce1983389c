"""Inputs and targets that have names: data frames, dicts of columns, and records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from descentlab.api.settings import plain
from descentlab.data.samples import listed
from descentlab.experiments.study import Json
from descentlab.spec.refusal import Refusal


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
