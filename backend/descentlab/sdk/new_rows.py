"""Rows to predict, from the forms that Python has to those that an `Encoding` reads."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.sdk.sources import as_columns, input_array, is_gap
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json


def new_rows(rows: Any, encoding: Encoding, reading: Json) -> Any:
    """`reading` is how the table that the model learnt from was read."""
    if isinstance(rows, str | os.PathLike):
        return _from_file(Path(rows).expanduser(), encoding, reading)
    if isinstance(rows, list | tuple | dict):
        return _none_for_gaps(rows)
    if np.ma.isMaskedArray(rows):
        return input_array(rows)
    if isinstance(rows, np.ndarray):
        return as_columns(rows) or rows
    # Names on both sides must match. By position, the wrong columns would pass unnoticed.
    names = [column.name for column in encoding.columns]
    if encoding.source_columns and names != [f"x{n + 1}" for n in range(len(names))]:
        if _are_names(getattr(rows, "columns", ())):
            return {name: np.asarray(cells) for name, cells in (as_columns(rows) or {}).items()}
        if (
            len(names) > 1
            and hasattr(rows, "to_dict")
            and np.ndim(rows) == 1
            and _are_names(rows.keys())
        ):
            return _none_for_gaps(rows.to_dict())
    return rows


def _are_names(labels: Any) -> bool:
    return len(labels) > 0 and all(isinstance(label, str) for label in labels)


def _none_for_gaps(value: Any) -> Any:
    """An `Encoding` takes NaN for a gap only in arrays. In Python it always is one."""
    if isinstance(value, dict):
        return {name: _none_for_gaps(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [v if type(v) is float and v == v else _none_for_gaps(v) for v in value]
    if getattr(value, "ndim", 0):
        return _none_for_gaps(np.asarray(value).tolist())
    return None if is_gap(value) else value


def _from_file(path: Path, encoding: Encoding, reading: Json) -> dict[str, Any]:
    from descentlab.data.tables.read import read_table

    types = {
        column.name: "category" if column.categories else "number"
        for column in encoding.columns
        if column.categories or column.name in reading.get("types", {})
    }
    table = read_table(path, Reading.parse({**reading, "types": types}))
    used, columns = {column.name for column in encoding.columns}, {}
    for info, values in zip(table.info.columns, table.values, strict=True):
        if info.name in used:
            if info.doubt or (info.type != "number" and info.categories is None):
                raise Refusal(info.doubt or f"{info.name!r} holds text that cannot be used.", "x")
            if info.categories is not None:
                labels = np.array([*info.categories, None], object)
                values = labels[np.nan_to_num(values, nan=-1).astype(int)]
            columns[info.name] = values
    return columns
