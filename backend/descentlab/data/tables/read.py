"""Read a table from a file, or from named columns such as a data frame's."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.samples import listed
from descentlab.data.tables.cells import JOINT, Grid, as_cell, tidy
from descentlab.data.tables.columns import RawColumn, Typed, typed_column
from descentlab.data.tables.decimal_marks import decimal_marks
from descentlab.data.tables.files import file_grid
from descentlab.data.tables.limits import check_shape
from descentlab.data.tables.profile import describe_labels, describe_numbers, numbers_as_categories
from descentlab.data.tables.table import ColumnInfo, Table, TableInfo
from descentlab.data.tables.totals import summary_rows
from descentlab.spec.limits import MAX_MAGNITUDE
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import MAX_NAME_LENGTH, ColumnType, Reading

MOST_NOTES = 30
_TARGET = re.compile(r"target|class|label|outcome|response|survived|species|y", re.IGNORECASE)


def read_table(path: Path, reading: Reading | None = None) -> Table:
    """CSV, TSV, white-space separated text, ARFF or xlsx, told apart by their contents."""
    reading = reading or Reading()
    grid = file_grid(path, reading)
    columns = _typed_columns(grid)
    summaries, notes = summary_rows(grid, columns)
    grid.notes += notes
    if summaries:
        del columns
        grid = grid.without(set(summaries))
        columns = _typed_columns(grid)
    return _table(columns, grid, reading)


def read_columns(columns: Any, types: Mapping[str, ColumnType] | None = None) -> Table:
    """`columns` is a data frame, or a mapping from names to equally long sequences."""
    reading = Reading.parse({"types": dict(types or {})})
    pairs = columns.items() if hasattr(columns, "items") else ((c.name, c) for c in columns)
    named = [(str(heading), column) for heading, column in pairs]
    lengths = {len(column) if np.ndim(column) == 1 else 0 for _, column in named}
    if len(lengths) != 1 or 0 in lengths:
        raise Refusal("Every column needs one value for each row, and there must be rows.")
    rows = lengths.pop()
    check_shape(rows, len(named))
    grid = Grid("columns", None, [], range(1, rows + 1), reading)
    names = _names([heading for heading, _ in named])
    _check_types(names, reading)
    typed = [
        _typed_values(name, heading, column, grid)
        for name, (heading, column) in zip(names, named, strict=True)
    ]
    return _table(typed, grid, reading)


def _typed_columns(grid: Grid) -> list[Typed]:
    headings = grid.names or [""] * len(grid.columns)
    kept = [
        index
        for index, joined in enumerate(grid.columns)
        if headings[index].strip() or joined.strip(JOINT + " \t")
    ]
    names = _names([headings[index] for index in kept])
    _check_types(names, grid.reading)
    raw = [
        RawColumn(
            name,
            tidy(headings[index]) if grid.names else None,
            grid.columns[index],
            grid.declared.get(index),
            grid.reading.types.get(name),
        )
        for name, index in zip(names, kept, strict=True)
    ]
    marks = decimal_marks(raw, grid)
    return [typed_column(column, mark, grid) for column, mark in zip(raw, marks, strict=True)]


def _typed_values(name: str, heading: str, column: Any, grid: Grid) -> Typed:
    chosen = grid.reading.types.get(name)
    if str(getattr(column, "dtype", "")).lower().startswith("categor"):
        chosen = chosen or "category"
    values = np.asarray(column)
    if values.dtype.kind == "b" and chosen != "number":
        labels, indices = np.unique(values, return_inverse=True)
        codes = indices.astype(np.float64)
        return Typed(
            describe_labels(name, None, codes, labels.tolist(), len(labels), chosen), codes
        )
    if values.dtype.kind in "biuf" and chosen != "text":
        numbers = values.astype(np.float64)
        if not (np.abs(numbers) > MAX_MAGNITUDE).any():
            if chosen == "category":
                return Typed(*numbers_as_categories(name, numbers))
            return Typed(describe_numbers(name, heading, numbers), numbers)
    cells = ("" if cell == "NaT" else cell for cell in map(as_cell, column))
    raw = RawColumn(name, heading, JOINT.join(cells), None, chosen)
    return typed_column(raw, decimal_marks([raw], grid)[0], grid)


def _names(given: Sequence[str]) -> list[str]:
    """A name of its own for each column."""
    headings = [tidy(heading)[: MAX_NAME_LENGTH - 20] for heading in given]
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = heading or f"column_{number}"
        while name in names or (name != heading and name in headings):
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _check_types(names: Sequence[str], reading: Reading) -> None:
    if len(names) < 2:
        raise Refusal(
            "The table has just one column, and needs an input and a target. If it has more, "
            "choose the separator.",
            "reading.separator",
        )
    if unknown := sorted(reading.types.keys() - names):
        raise Refusal(
            f"The table has no column {listed(unknown)}. It has {listed(names)}.", "reading.types"
        )


def _table(columns: Sequence[Typed], grid: Grid, given: Reading) -> Table:
    rows = len(grid.lines)
    has_gap = np.zeros(rows, bool)
    for column in columns:
        if column.info.missing:
            has_gap |= np.isnan(column.values)
    notes = [*grid.notes, *(note for column in columns for note in column.notes)]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."]
    info = TableInfo(
        format=grid.format,
        rows=rows,
        columns=[column.info for column in columns],
        rows_with_missing=int(has_gap.sum()),
        target=_likely_target([column.info for column in columns]),
        reading=grid.reading,
        given=given,
        sheets=grid.sheets,
        notes=notes,
        preview=[list(row) for row in zip(*(c.preview for c in columns), strict=True)],
    )
    return Table(info, [column.values for column in columns])


def _likely_target(columns: Sequence[ColumnInfo]) -> str | None:
    usable = [column.name for column in columns if column.task and not column.left_out]
    named = [name for name in usable if _TARGET.fullmatch(name)]
    return (named or usable)[-1] if usable else None
