"""From what a caller passes as `x` and `y` to a spec's `data`, and a library with the rows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.api.settings import plain
from descentlab.data.folder import FolderLibrary
from descentlab.data.library import Library, MemoryLibrary
from descentlab.data.samples import Array, Samples, listed
from descentlab.data.tables.local import LOCAL_ID, TableLibrary, with_local_table
from descentlab.experiments.study import Json
from descentlab.jobs.machine import default_data_dir
from descentlab.spec.job import JobSpec, parse_job
from descentlab.spec.limits import MAX_MAGNITUDE, MAX_ROWS
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading, StoredData, TableData


@dataclass(frozen=True)
class Source:
    """A spec together with the rows that it names."""

    spec: JobSpec
    library: Library
    row_shape: tuple[int, ...] = (-1,)  # as a custom network takes a row


class AbsentRows:
    """The library of a result that was loaded without the table or arrays that it ran on."""

    def samples(self, data: StoredData) -> Samples:
        raise Refusal(
            "This needs the rows that the job ran on, which a saved result does not hold. "
            "Give them again: descentlab.load(path, x, y)."
        )


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_table(value: Any) -> bool:
    return hasattr(value, "columns") or isinstance(value, Mapping)


def source_of(
    settings: Json, x: Any, y: Any, folder: Path = Path(), data_dir: Path | None = None
) -> Source:
    """`x` and `y` replace the rows that `settings` names. A `data.path` starts from `folder`."""
    if x is not None:
        settings = {**settings, "data": own_data(settings.get("data", {}))}
        if is_table(x):
            return _from_columns(settings, x, y)
        if not is_path(x):
            return _from_arrays(settings, x, y)
        settings["data"]["target"] = target_named(settings["data"], y)
    elif y is not None:
        raise Refusal("Give the inputs too, or leave the targets out.", "x")
    settings, library = with_local_table(settings, folder, x and Path(x).expanduser())
    spec = parse_job(settings)
    if library is None and isinstance(spec.data, TableData) and spec.data.dataset == LOCAL_ID:
        raise Refusal(
            "This spec was run on your own rows, which it does not hold. Give them again: "
            "as x and y in Python, or with --table.",
            "data",
        )
    return Source(spec, library or FolderLibrary(data_dir or default_data_dir()))


def own_data(data: Any) -> Json:
    """A spec's `data` for the caller's rows. Of another source's settings, the split stays."""
    if not isinstance(data, dict):
        raise Refusal("Give the data's settings as a dict, and the rows as x and y.", "data")
    if data.get("source", "table") != "table":
        kept = TableData.model_fields.keys() - {"task", "features"} | {"reading"}
        data = {name: data[name] for name in kept if data.get(name) is not None}
    data = {name: value for name, value in data.items() if name != "path"}
    return {**data, "source": "table", "dataset": LOCAL_ID}


def table_path(settings: Json, folder: Path) -> Path | None:
    """The file that a spec names as `data.path`, or in place of an upload's id."""
    data = settings.get("data")
    if not isinstance(data, dict):
        return None
    named = data.get("path") or (data["dataset"] if "." in str(data.get("dataset")) else None)
    return None if named is None else folder / Path(str(named)).expanduser()


def target_named(data: Json, y: Any) -> Any:
    names = plain(y) if y is not None else data.get("target")
    if not all(isinstance(name, str) for name in (names if isinstance(names, list) else [names])):
        raise Refusal("Name the column to predict, such as y='price'.", "data.target")
    return names


def with_targets(x: Any, y: Any, data: Json) -> tuple[dict[str, Any], Any]:
    """The columns of `x`, with those of `y` unless it names some; and the targets' names."""
    labels = list(x.columns if hasattr(x, "columns") else x)
    columns = {str(label): x[label] for label in labels}
    if len(columns) < len(labels):
        raise Refusal("Two columns have the same name. Rename one.", "x")
    if y is None or np.isscalar(y):
        return columns, target_named(data, None if y is None else str(y))
    if isinstance(y, list | tuple) and all(isinstance(n, str) and n in columns for n in y):
        return columns, list(y)
    targets = _target_columns(y)
    if shared := sorted(columns.keys() & targets.keys()):
        raise Refusal(
            f"x has a column {listed(shared)} too, and a target cannot be an input. Drop or "
            "rename it, or give its name as y.",
            "y",
        )
    return columns | targets, next(iter(targets)) if len(targets) == 1 else list(targets)


def _target_columns(y: Any) -> dict[str, Any]:
    if is_table(y):
        return {str(name): y[name] for name in (y.columns if hasattr(y, "columns") else y)}
    if np.ndim(y) == 2:
        return {f"y{number}": column for number, column in enumerate(np.asarray(y).T, 1)}
    return {str(getattr(y, "name", None) or "y"): y}


def _from_columns(settings: Json, x: Any, y: Any) -> Source:
    from descentlab.data.tables.read import read_columns

    data = dict(settings["data"])
    types = Reading.under("data.reading", data.pop("reading", {})).types
    columns, data["target"] = with_targets(x, y, data)
    spec = parse_job({**settings, "data": data})
    return Source(spec, TableLibrary(read_columns(columns, types)))


def _from_arrays(settings: Json, x: Any, y: Any) -> Source:
    """Large arrays never become lists: the spec only names them, and the library holds them."""
    rows, data = input_array(x), settings["data"]
    if y is None or np.isscalar(y):
        raise Refusal("Give a target for each row. Only a table has columns to name.", "y")
    if rows.dtype.kind not in "biuf" or data.get("inputs") or data.get("reading"):
        return _from_columns(settings, numbered_columns(rows), y)
    pixels = rows.dtype == np.uint8 and rows.ndim > 2
    data = {"standardize": not pixels, "target": "y", **data}
    spec, library = parse_job({**settings, "data": data}), MemoryLibrary()
    assert isinstance(spec.data, TableData)
    library.add(spec.data, _samples(rows, y, spec.data, pixels))
    return Source(spec, library, rows.shape[1:] or (1,))


def input_array(x: Any) -> Array:
    try:
        rows = np.asarray(x.astype(float).filled(np.nan) if np.ma.isMaskedArray(x) else x)
    except ValueError:
        raise Refusal("Every row needs the same number of inputs.", "x") from None
    if rows.ndim == 0 or rows.size == 0 or rows.dtype.kind == "c":
        raise Refusal("Give rows of inputs: a dense array, a data frame or a file's path.", "x")
    if len(rows) > MAX_ROWS:
        raise Refusal(f"The limit is {MAX_ROWS:,} rows. Use a sample of them.", "x")
    return rows


def numbered_columns(rows: Array) -> dict[str, Array]:
    return {f"x{number}": cells for number, cells in enumerate(rows.reshape(len(rows), -1).T, 1)}


def _samples(rows: Array, y: Any, data: TableData, pixels: bool) -> Samples:
    # A copy, so that a result is not changed by what later happens to the caller's array.
    x = rows.astype(np.uint8 if pixels else np.float64, order="C").reshape(len(rows), -1)
    if max(np.fmax.reduce(x, None), -float(np.fmin.reduce(x, None))) > MAX_MAGNITUDE:
        raise Refusal(f"Inputs must lie within ±{MAX_MAGNITUDE:g}. Give NaN for a gap.", "x")
    targets = y if isinstance(y, list | tuple) else np.asarray(y)
    if len(targets) != len(x):
        raise Refusal(f"x has {len(x):,} rows but y has {len(targets):,}.", "y")
    is_typed = isinstance(targets, np.ndarray) and targets.dtype != object
    # Among words, NumPy would turn NaN into the label "nan".
    if np.ma.is_masked(y) or (not is_typed and any(map(_is_nan, targets))):
        raise Refusal("Some rows have no target. Drop them.", "y")
    samples = Samples.from_arrays(x, targets, data.task)
    gaps = 0 if pixels else np.count_nonzero(np.isnan(x))
    notes = (f"Gaps in the inputs, filled from the training rows: {gaps:,}.",) if gaps else ()
    return replace(samples, notes=notes)


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and value != value
