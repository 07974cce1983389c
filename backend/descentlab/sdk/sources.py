"""From a caller's `x` and `y` to a job on those rows, and from a file to new rows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.library import FolderLibrary, MemoryLibrary, default_data_dir
from descentlab.data.samples import PARTS, Array, Samples, listed, numbered_names
from descentlab.data.tables.read import read_columns, read_table, rows_of_file
from descentlab.data.tables.split_columns import with_groups, with_parts
from descentlab.sdk.arrays import (
    array_samples,
    as_columns,
    check_lengths,
    group_numbers,
    input_array,
    is_image,
    stacked,
    target_columns,
    target_named,
    with_targets,
)
from descentlab.sdk.execution import LocalJob
from descentlab.sdk.settings import parsed
from descentlab.spec.data import Reading, StoredData, TableData
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json

GROUPS, PART = "groups", "part"  # the columns that stand for `groups`, `test` and `validation`
LOCAL_ID = "local"  # the `dataset` of a spec that runs on the caller's rows


@dataclass(frozen=True)
class Given:
    """The caller's rows. `test` and `validation` are each `(x, y)`, or a table like `x`."""

    x: Any = None
    y: Any = None
    test: Any = None
    validation: Any = None
    groups: Any = None

    @property
    def parts(self) -> dict[str, tuple[Any, Any]]:
        parts = {"train": (self.x, self.y)}
        for name, rows in {"validation": self.validation, "test": self.test}.items():
            if (
                isinstance(rows, tuple | list)
                and len(rows) == 2
                and not isinstance(rows[1], Mapping)
            ):
                parts[name] = rows[0], rows[1]
            elif rows is not None:
                parts[name] = rows, self.y if _names_columns(self.y) else None
        return parts


class AbsentRows(MemoryLibrary):
    """The library of a result that was loaded without the table or arrays that it ran on."""

    def samples(self, data: StoredData) -> Samples:
        raise Refusal(
            "This needs the rows that the job ran on, which a saved result does not hold. "
            "Give them again: descentlab.load(path, x, y)."
        )


def job_of(
    settings: Json, given: Given, folder: Path = Path(), data_dir: Path | None = None
) -> LocalJob:
    """`given` replaces the rows that `settings` names. A `data.path` starts from `folder`."""
    if given.x is None and given.y is not None:
        raise Refusal("Give the inputs too, or leave the targets out.", "x")
    x = table_path(settings, folder) if given.x is None else given.x
    if x is None:
        for name in (name for name, rows in vars(given).items() if rows is not None):
            raise Refusal("This goes with rows of your own. Give those too.", name)
        data = settings.get("data")
        if isinstance(data, dict) and data.get("dataset") == LOCAL_ID:
            raise Refusal(
                "This spec was run on your own rows, which it does not hold. Give them again: "
                "as x and y in Python, or with --table.",
                "data",
            )
        return LocalJob(parsed(settings), FolderLibrary(data_dir or default_data_dir()))
    settings = {**settings, "data": own_data(settings.get("data", {}))}
    given = replace(given, x=x)
    if isinstance(given.groups, str):
        settings["data"]["group_by"], given = given.groups, replace(given, groups=None)
    if isinstance(x, str | os.PathLike):
        return _from_file(settings, given)
    return (_from_arrays if as_columns(x) is None else _from_columns)(settings, given)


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
        return input_array(rows) if hasattr(rows, "toarray") else rows
    return rows_of_file(Path(rows).expanduser(), encoding, Reading.parse(reading))


def _names_columns(y: Any) -> bool:
    return isinstance(y, str) or (
        isinstance(y, list | tuple) and all(isinstance(n, str) for n in y)
    )


def _from_file(settings: Json, given: Given) -> LocalJob:
    if given.groups is not None:
        raise Refusal("For a file, give the name of the column that has the groups.", "groups")
    paths = {}
    for name, (path, _) in given.parts.items():
        if not isinstance(path, str | os.PathLike):
            raise Refusal("The training rows are a file, so give a file's path here too.", name)
        paths[name] = Path(path).expanduser()
    data = {**settings["data"], "target": target_named(settings["data"], given.y)}
    reading = data.pop("reading", {})
    table = read_table(paths.pop("train"), Reading.under("data.reading", reading), paths)
    if paths:
        data = _with_column(data, "part_from", table.info.part_column)
    return LocalJob(parsed({**settings, "data": data}), MemoryLibrary(table), reading=reading)


def _with_column(data: Json, setting: str, column: str | None) -> Json:
    if data.get(setting) not in (None, False, column):
        raise Refusal("This is given twice, as a column and as rows. Keep one.", f"data.{setting}")
    return data | {setting: column}


def _from_columns(settings: Json, given: Given) -> LocalJob:
    data = dict(settings["data"])
    reading = data.pop("reading", {})
    first, data["target"] = with_targets(as_columns(given.x) or {}, given.y, data)
    tables = {"train": first}
    for name, (x, y) in list(given.parts.items())[1:]:
        tables[name] = _like(first, data, x, y, name)
    columns = {name: stacked([table[name] for table in tables.values()]) for name in first}
    counts = [len(next(iter(table.values()))) for table in tables.values()]
    if len(tables) > 1:
        data = _with_column(data, "part_from", _unused(PART, columns))
        columns[data["part_from"]] = np.repeat(list(tables), counts)
    if given.groups is not None:
        data = _with_column(data, "group_by", _unused(GROUPS, columns))
        columns[data["group_by"]] = group_numbers(given.groups, counts[0], sum(counts))
    spec = parsed({**settings, "data": data})
    assert isinstance(spec.data, TableData)
    chosen = Reading.under("data.reading", reading)
    table = read_columns(columns, chosen.types, chosen.missing)
    library = MemoryLibrary(table)
    return LocalJob(spec, library, reading=reading)


def _like(first: Mapping[str, Any], data: Json, x: Any, y: Any, field: str) -> dict[str, Any]:
    """Held-out rows, under the names of the training rows' columns."""
    if (columns := as_columns(x, field)) is None:
        raise Refusal("The training rows have named columns, so give these their names too.", field)
    if y is not None and not np.isscalar(y):
        columns, targets = with_targets(columns, y, data)
        names = [np.atleast_1d(each).tolist() for each in (data["target"], targets)]
        if set(names[0]) != set(names[1]):
            columns |= {name: columns[own] for name, own in zip(*names, strict=False)}
    if absent := [name for name in first if name not in columns]:
        raise Refusal(f"These rows have no {listed(absent)}, which the training rows have.", field)
    return columns


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


def _from_arrays(settings: Json, given: Given) -> LocalJob:
    """Large arrays never become lists: the spec only names them, and the library holds them."""
    data, parts = settings["data"], {}
    for name, (x, y) in given.parts.items():
        if y is None or np.isscalar(y):
            if name == "train":
                raise Refusal("Give a target for each row. Only a table has columns to name.", "y")
            raise Refusal(f"Give the inputs and their targets: {name}=(x, y).", name)
        rows = input_array(x)
        parts[name] = rows, y
        check_lengths(rows, y)
        first = parts["train"][0]
        if rows.shape[1:] != first.shape[1:] or is_image(rows) != is_image(first):
            raise Refusal(
                f"These rows are {rows.dtype} of shape {rows.shape[1:]}, and the training rows "
                f"{first.dtype} of shape {first.shape[1:]}. Give them in the same form.",
                name,
            )
    by_name = [
        data.get(name) for name in ("inputs", "reading", "order_by", "group_by", "part_from")
    ]
    if any(rows.dtype.kind not in "biuf" for rows, _ in parts.values()) or any(
        value and value not in (GROUPS, PART) for value in by_name
    ):
        named = {name: (_numbered(rows), target_columns(y)) for name, (rows, y) in parts.items()}
        tables = {name: rows | y for name, (rows, y) in named.items() if name != "train"}
        return _from_columns(settings, Given(*named["train"], groups=given.groups, **tables))

    columns = {
        "group_by": given.groups is not None and GROUPS,
        "part_from": len(parts) > 1 and PART,
    }
    for setting, how in (("group_by", "groups="), ("part_from", "test= or validation=")):
        if data.get(setting) and not columns[setting]:
            raise Refusal(f"This spec was run with {how}. Give that again.", f"data.{setting}")
    data = {"standardize": not is_image(first), "target": "y", **data, **columns}
    spec, library = parsed({**settings, "data": data}), MemoryLibrary()
    assert isinstance(spec.data, TableData)
    inputs, targets = zip(*parts.values(), strict=True)
    rows = np.concatenate(inputs) if len(inputs) > 1 else first
    samples = array_samples(rows, stacked(targets), spec.data.task)
    if len(parts) > 1:
        counts = [len(rows) for rows, _ in parts.values()]
        samples = with_parts(samples, np.repeat([*map(PARTS.index, parts)], counts))
    if given.groups is not None:
        samples = with_groups(samples, group_numbers(given.groups, len(first), len(rows)), "group")
    library.add(spec.data, samples)
    return LocalJob(spec, library, row_shape=first.shape[1:] or (1,))


def _numbered(rows: Array) -> dict[str, Any]:
    cells = rows.reshape(len(rows), -1).T
    return dict(zip(numbered_names(len(cells)), cells, strict=True))
