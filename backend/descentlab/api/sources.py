"""From what a caller passes as `x` and `y` to a spec's `data`, and a library with the rows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.api.arrays import array_samples, input_array, is_image
from descentlab.api.columns import as_columns, target_columns, target_named, with_targets
from descentlab.api.settings import parsed
from descentlab.data.folder import FolderLibrary
from descentlab.data.library import Library, MemoryLibrary
from descentlab.data.samples import Samples
from descentlab.data.tables.local import LOCAL_ID, TableLibrary, with_local_table
from descentlab.experiments.study import Json
from descentlab.jobs.machine import default_data_dir
from descentlab.spec.job import JobSpec
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading, StoredData, TableData


@dataclass(frozen=True)
class Source:
    """A spec together with the rows that it names."""

    spec: JobSpec
    library: Library
    row_shape: tuple[int, ...] = (-1,)  # as a custom network takes a row
    reading: Json = field(default_factory=dict)  # what the caller said of how to read a table


class AbsentRows:
    """The library of a result that was loaded without the table or arrays that it ran on."""

    def samples(self, data: StoredData) -> Samples:
        raise Refusal(
            "This needs the rows that the job ran on, which a saved result does not hold. "
            "Give them again: descentlab.load(path, x, y)."
        )


def source_of(
    settings: Json, x: Any, y: Any, folder: Path = Path(), data_dir: Path | None = None
) -> Source:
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
        return Source(parsed(settings), FolderLibrary(data_dir or default_data_dir()))
    settings = {**settings, "data": own_data(settings.get("data", {}))}
    if isinstance(x, str | os.PathLike):
        return _from_file(settings, Path(x).expanduser(), y)
    if (columns := as_columns(x)) is not None:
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


def _from_file(settings: Json, path: Path, y: Any) -> Source:
    data = {**settings["data"], "target": target_named(settings["data"], y)}
    settings, library = with_local_table({**settings, "data": data}, Path(), path)
    assert library
    return Source(parsed(settings), library, reading=data.get("reading", {}))


def _from_columns(settings: Json, x: Mapping[str, Any], y: Any) -> Source:
    from descentlab.api.labels import with_exact_labels
    from descentlab.data.tables.read import read_columns

    data = dict(settings["data"])
    reading = data.pop("reading", {})
    columns, data["target"] = with_targets(x, y, data)
    spec = parsed({**settings, "data": data})
    assert isinstance(spec.data, TableData)
    table = read_columns(columns, Reading.under("data.reading", reading).types)
    library = TableLibrary(with_exact_labels(table, columns, spec.data))
    return Source(spec, library, reading=reading)


def _from_arrays(settings: Json, x: Any, y: Any) -> Source:
    """Large arrays never become lists: the spec only names them, and the library holds them."""
    rows, data = input_array(x), settings["data"]
    if y is None or np.isscalar(y):
        raise Refusal("Give a target for each row. Only a table has columns to name.", "y")
    if rows.dtype.kind not in "biuf" or data.get("inputs") or data.get("reading"):
        cells = enumerate(rows.reshape(len(rows), -1).T, 1)
        named = {f"x{number}": column for number, column in cells}
        return _from_columns(settings, named, target_columns(y))
    data = {"standardize": not is_image(rows), "target": "y", **data}
    spec, library = parsed({**settings, "data": data}), MemoryLibrary()
    assert isinstance(spec.data, TableData)
    library.add(spec.data, array_samples(rows, y, spec.data.task))
    return Source(spec, library, rows.shape[1:] or (1,))
