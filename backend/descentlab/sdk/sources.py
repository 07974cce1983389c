"""From a caller's `x` and `y` to a job on those rows, and from a file to new rows."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.library import FolderLibrary, MemoryLibrary, default_data_dir
from descentlab.data.samples import Array, Samples, is_gap, listed, numbered_names
from descentlab.data.tables.read import read_columns, read_table, rows_of_file
from descentlab.data.tables.table import Table
from descentlab.sdk.execution import LocalJob
from descentlab.sdk.settings import parsed, plain
from descentlab.spec.base import MAX_MAGNITUDE, MAX_ROWS
from descentlab.spec.data import Reading, StoredData, TableData, Task
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json

LOCAL_ID = "local"  # the `dataset` of a spec that runs on the caller's rows


class AbsentRows(MemoryLibrary):
    """The library of a result that was loaded without the table or arrays that it ran on."""

    def samples(self, data: StoredData) -> Samples:
        raise Refusal(
            "This needs the rows that the job ran on, which a saved result does not hold. "
            "Give them again: descentlab.load(path, x, y)."
        )


def job_of(
    settings: Json, x: Any, y: Any, folder: Path = Path(), data_dir: Path | None = None
) -> LocalJob:
    """`x` and `y` replace the rows that `settings` names. A `data.path` starts from `folder`."""
    if x is None and y is not None:
        raise Refusal("Give the inputs too, or leave the targets out.", "x")
    if x is None:
        x = table_path(settings, folder)
    if x is None:
        data = settings.get("data")
        if isinstance(data, dict) and data.get("dataset") == LOCAL_ID:
            raise Refusal(
                "This spec was run on your own rows, which it does not hold. Give them again: "
                "as x and y in Python, or with --table.",
                "data",
            )
        return LocalJob(parsed(settings), FolderLibrary(data_dir or default_data_dir()))
    settings = {**settings, "data": own_data(settings.get("data", {}))}
    if isinstance(x, str | os.PathLike):
        return _from_file(settings, Path(x).expanduser(), y)
    if (columns := _as_columns(x)) is not None:
        return _from_columns(settings, columns, y)
    return _from_arrays(settings, x, y)


def own_data(data: Any) -> Json:
    """A spec's `data` for the caller's rows. Of another source's settings, the split stays."""
    if not isinstance(data, dict):
        raise Refusal("Give the data's settings as a dict, and the rows as x and y.", "data")
    if data.get("source", "table") != "table":
        kept = TableData.model_fields.keys() | {"reading"}
        data = {name: value for name, value in data.items() if name in kept and value is not None}
    data = {name: value for name, value in data.items() if name != "path"}
    return {**data, "source": "table", "dataset": LOCAL_ID}


def table_path(settings: Json, folder: Path) -> Path | None:
    """The file that a spec names as `data.path`, or in place of an upload's id."""
    data = settings.get("data")
    if not isinstance(data, dict):
        return None
    named = data.get("path") or (data["dataset"] if "." in str(data.get("dataset")) else None)
    return None if named is None else folder / Path(str(named)).expanduser()


def new_rows(rows: Any, encoding: Encoding, reading: Json) -> Any:
    """Rows to predict. A path is read as the model's own table was, with `reading`."""
    if not isinstance(rows, str | os.PathLike):
        return rows
    return rows_of_file(Path(rows).expanduser(), encoding, Reading.parse(reading))


def _from_file(settings: Json, path: Path, y: Any) -> LocalJob:
    data = {**settings["data"], "target": _target_named(settings["data"], y)}
    reading = data.pop("reading", {})
    table = read_table(path, Reading.under("data.reading", reading))
    return LocalJob(parsed({**settings, "data": data}), MemoryLibrary(table), reading=reading)


def _from_columns(settings: Json, x: Mapping[str, Any], y: Any) -> LocalJob:
    data = dict(settings["data"])
    reading = data.pop("reading", {})
    columns, data["target"] = _with_targets(x, y, data)
    spec = parsed({**settings, "data": data})
    assert isinstance(spec.data, TableData)
    table = read_columns(columns, Reading.under("data.reading", reading).types)
    library = MemoryLibrary(_with_exact_labels(table, columns, spec.data))
    return LocalJob(spec, library, reading=reading)


def _from_arrays(settings: Json, x: Any, y: Any) -> LocalJob:
    """Large arrays never become lists: the spec only names them, and the library holds them."""
    rows, data = _input_array(x), settings["data"]
    if y is None or np.isscalar(y):
        raise Refusal("Give a target for each row. Only a table has columns to name.", "y")
    if rows.dtype.kind not in "biuf" or data.get("inputs") or data.get("reading"):
        cells = rows.reshape(len(rows), -1).T
        named = dict(zip(numbered_names(len(cells)), cells, strict=True))
        return _from_columns(settings, named, _target_columns(y))
    data = {"standardize": not _is_image(rows), "target": "y", **data}
    spec, library = parsed({**settings, "data": data}), MemoryLibrary()
    assert isinstance(spec.data, TableData)
    library.add(spec.data, _array_samples(rows, y, spec.data.task))
    return LocalJob(spec, library, row_shape=rows.shape[1:] or (1,))


def _input_array(x: Any) -> Array:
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


def _is_image(rows: Array) -> bool:
    return rows.dtype == np.uint8 and rows.ndim > 2


def _array_samples(rows: Array, y: Any, task: Task | None) -> Samples:
    # A copy, so that a result is not changed by what later happens to the caller's array.
    x = rows.astype(np.uint8 if _is_image(rows) else np.float64, order="C").reshape(len(rows), -1)
    if max(np.fmax.reduce(x, None), -float(np.fmin.reduce(x, None))) > MAX_MAGNITUDE:
        raise Refusal(f"Inputs must lie within ±{MAX_MAGNITUDE:g}. Give NaN for a gap.", "x")
    gaps = 0 if _is_image(rows) else np.count_nonzero(np.isnan(x))
    if gaps == x.size:
        raise Refusal("Every input is a gap, which leaves nothing to learn from.", "x")
    targets = y if isinstance(y, list | tuple) else np.asarray(y)
    _check_lengths(x, targets)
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


def _as_columns(rows: Any, field: str = "x") -> dict[str, Any] | None:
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


def _target_named(data: Json, y: Any) -> Any:
    names = plain(y) if y is not None else data.get("target")
    if not all(isinstance(name, str) for name in (names if isinstance(names, list) else [names])):
        raise Refusal("Name the column to predict: y='price', or --target price.", "data.target")
    return names


def _target_columns(y: Any) -> dict[str, Any]:
    if (columns := _as_columns(y, "y")) is not None:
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


def _with_targets(x: Mapping[str, Any], y: Any, data: Json) -> tuple[dict[str, Any], Any]:
    """The columns of `x`, with those of `y` unless it names some; and the targets' names."""
    if y is None or np.isscalar(y):
        return dict(x), _target_named(data, None if y is None else str(y))
    are_names = isinstance(y, list | tuple) and all(isinstance(n, str) and n in x for n in y)
    if are_names and 0 < len(y) == len(set(y)):
        return dict(x), list(y)
    targets = _target_columns(y)
    if "y" in x and list(targets) == ["y"] and getattr(y, "name", None) is None:
        targets = {"target": targets["y"]}
    if shared := sorted(x.keys() & targets.keys()):
        raise Refusal(
            f"x has a column {listed(shared)} too, and a target cannot be an input. Drop or "
            "rename it, or give its name as y.",
            "y",
        )
    _check_lengths(next(iter(x.values()), ()), next(iter(targets.values()), ()))
    return {**x, **targets}, next(iter(targets)) if len(targets) == 1 else list(targets)


def _check_lengths(x: Any, y: Any) -> None:
    if not hasattr(x, "__len__") or not hasattr(y, "__len__") or getattr(y, "ndim", 1) == 0:
        raise Refusal("Give the inputs and the targets as lists, arrays or columns.", "y")
    if len(x) != len(y):
        raise Refusal(f"x has {len(x):,} rows but y has {len(y):,}.", "y")


def _with_exact_labels(table: Table, columns: Mapping[str, Any], data: TableData) -> Table:
    """Keep "007", "NA" and "True" as the words that they are, so that predictions can equal y."""
    names = [column.name for column in table.info.columns]
    if not isinstance(data.target, str) or data.target not in names:
        return table
    place = names.index(data.target)
    info, cells = table.info.columns[place], list(columns.values())[place]
    if (data.task or info.task) != "classification" or np.asarray(cells).dtype.kind in "biuf":
        return table
    cells = np.asarray(cells, object).tolist()
    distinct = {cell for cell in set(cells) if not is_gap(cell) and cell != ""}
    if not any(all(isinstance(cell, kind) for cell in distinct) for kind in (str, bool)):
        return table
    index = {label: number for number, label in enumerate(sorted(distinct))}
    infos, values = list(table.info.columns), list(table.values)
    exact = {"type": "category", "categories": list(index), "doubt": None}
    infos[place] = info.model_copy(update=exact)
    values[place] = np.array([index.get(cell, np.nan) for cell in cells], np.float64)
    return Table(table.info.model_copy(update={"columns": infos}), values)
