"""Read a table from files or from named columns, and a file of new rows for a model."""

import re
from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.cells import Notation
from descentlab.data.encoding import Encoding
from descentlab.data.samples import listed
from descentlab.data.tables.columns import typed_columns
from descentlab.data.tables.evidence import RawColumn, check_unambiguous, decimal_marks
from descentlab.data.tables.formats import read_cells
from descentlab.data.tables.frames import typed_values
from descentlab.data.tables.profile import Typed
from descentlab.data.tables.raw import JOINT, Cells, RawTable, read_numbers, unique_names
from descentlab.data.tables.table import Table, TableInfo, check_shape
from descentlab.data.tables.totals import drop_totals
from descentlab.spec.data import ColumnType, Reading
from descentlab.spec.refusal import Refusal

MOST_NOTES = 30
_TARGET = re.compile(r"target|class|label|outcome|response|survived|species|y", re.IGNORECASE)


def read_table(
    path: Path, reading: Reading | None = None, parts: Mapping[str, Path] | None = None
) -> Table:
    """CSV, TSV, white-space separated text, ARFF or xlsx, told apart by their contents.

    `parts` has a `validation` file, a `test` file or both, whose rows follow those of `path`.
    """
    reading = reading or Reading()
    raw = read_cells(path, reading)
    drop_totals(raw)
    _check_names(raw.columns, reading)
    if not parts:
        return _table(list(typed_columns(raw)), raw, reading)
    raw = _joined(raw, parts, reading)
    *columns, part = typed_columns(raw)
    part = part.having(left_out="the split", type="category")
    return _table([*columns, part], raw, reading, part.info.name)


def read_columns(
    columns: Any,
    types: Mapping[str, ColumnType] | None = None,
    missing: Sequence[str] | None = None,
) -> Table:
    """`columns` is a data frame, or a mapping from names to equally long sequences."""
    reading = Reading.parse({"types": dict(types or {}), "missing": missing})
    pairs = columns.items() if hasattr(columns, "items") else ((c.name, c) for c in columns)
    named = [(str(heading), column) for heading, column in pairs]
    lengths = {len(column) if np.ndim(column) == 1 else 0 for _, column in named}
    if len(lengths) != 1 or 0 in lengths:
        raise Refusal("Every column needs one value for each row, and there must be rows.")
    rows = lengths.pop()
    check_shape(rows, len(named))
    names = unique_names(heading for heading, _ in named)
    _check_names(names, reading)
    typed = [typed_values(name, *pair, reading) for name, pair in zip(names, named, strict=True)]
    return _table(typed, RawTable("columns", {}, range(rows), reading), reading)


def rows_of_file(path: Path, encoding: Encoding, reading: Reading) -> dict[str, Any]:
    """A file's columns for `encoding.numbers`. `reading` is what its table was given."""
    return rows_of_cells(cells_of_file(path, encoding, reading), encoding)


def cells_of_file(path: Path, encoding: Encoding, reading: Reading) -> RawTable:
    """All the columns of a file that has the inputs of `encoding`, as they are written."""
    names = [column.name for column in encoding.columns]
    sources = encoding.source_columns or names
    is_numbered = sources[:2] == ["column_1", "column_2"]
    return _further_file(path, reading, names, "x", is_numbered)


def rows_of_cells(raw: RawTable, encoding: Encoding) -> dict[str, Any]:
    raw = replace(
        raw, columns={column.name: raw.columns[column.name] for column in encoding.columns}
    )
    columns, rows = RawColumn.all_of(raw), dict[str, Any]()
    # A file that shows its own decimal mark is believed, as it may come from another program.
    shows_mark = any(cells.proven for cells in columns)
    for column, cells, found in zip(encoding.columns, columns, decimal_marks(columns), strict=True):
        notation = column.notation or Notation()
        rows[column.name] = texts = cells.joined.split(JOINT)
        if column.categories or notation.dates or cells.unit not in ("", column.unit):
            continue
        if not (
            mark := (shows_mark and found) or cells.notation.decimal or notation.decimal or found
        ):
            check_unambiguous(cells)
        # What cannot be read here stays as it is written, for `numbers` to take or to refuse.
        numbers = read_numbers(cells.numerals, mark or ".")
        if cells.notation.percent and column.unit == "%":
            numbers *= 100
        strays = np.flatnonzero(np.isinf(numbers))
        rows[column.name] = numbers.astype(object) if len(strays) else numbers
        rows[column.name][strays] = [None if cells.chosen else texts[row] for row in strays]
    return rows


def _further_file(
    path: Path, reading: Reading, names: Collection[str], field: str, is_numbered: bool
) -> RawTable:
    """A file with the named columns, laid out as the table's was, or else in its own way."""

    def read(**layout: Any) -> RawTable:
        raw = read_cells(path, reading.model_copy(update=layout), () if is_numbered else names)
        drop_totals(raw)
        found = {name.casefold(): cells for name, cells in raw.columns.items()} | raw.columns
        if absent := [name for name in names if not {name, name.casefold()} & found.keys()]:
            raise Refusal(f"It has no column {listed(absent)}, only {listed(list(raw.columns))}.")
        named = {name: found.get(name) or found[name.casefold()] for name in names}
        spelling = {id(cells): name for name, cells in named.items()}
        in_order = {spelling.get(id(cells), name): cells for name, cells in raw.columns.items()}
        return replace(raw, columns=in_order | named)

    header = False if is_numbered else None
    try:
        try:
            return read(header=header)
        except Refusal:
            return read(header=header, skip_rows=None, separator=None, sheet=None)
    except Refusal as refusal:
        which = "file of rows" if field == "x" else f"{field} file"
        named = f" {path.name!r}" if path.suffix else ""
        raise Refusal(f"The {which}{named} cannot be used. {refusal.message}", field) from None


def _joined(raw: RawTable, parts: Mapping[str, Path], reading: Reading) -> RawTable:
    files = {"train": raw}
    for part in sorted(parts, reverse=True):
        files[part] = _further_file(parts[part], reading, raw.columns, part, not raw.reading.header)
    lines, starts = array("q"), {}
    for part, file in files.items():
        starts[len(lines)] = part
        lines.extend(file.lines)
    check_shape(len(lines), len(raw.columns) + 1)
    columns = {
        name: cells._replace(joined=JOINT.join(f.columns[name].joined for f in files.values()))
        for name, cells in raw.columns.items()
    }
    labels = JOINT.join(JOINT.join([part] * len(file.lines)) for part, file in files.items())
    columns[unique_names([*columns, "part"])[-1]] = Cells("part", labels, "category")
    del starts[0]
    more = [f"In the {part} file: {note}" for part in starts.values() for note in files[part].notes]
    return replace(raw, columns=columns, lines=lines, parts=starts, notes=raw.notes + more)


def _check_names(names: Collection[str], reading: Reading) -> None:
    if len(names) < 2:
        raise Refusal(
            "The table has just one column, and needs an input and a target. If it has more, "
            "choose the separator.",
            "reading.separator",
        )
    if unknown := sorted(reading.types.keys() - names):
        raise Refusal(
            f"The table has no column {listed(unknown)}. It has {listed(list(names))}.",
            "reading.types",
        )


def _table(
    columns: Sequence[Typed], raw: RawTable, given: Reading, part_column: str | None = None
) -> Table:
    has_gap = np.zeros(len(raw.lines), bool)
    for column in columns:
        if column.info.missing:
            has_gap |= np.isnan(column.values)
    notes = [*raw.notes, *(note for column in columns for note in column.notes)]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."]
    infos = [column.info for column in columns]
    usable = [c.name for c in infos if c.task and not c.left_out and c.type != "date"]
    info = TableInfo(
        format=raw.format,
        rows=len(raw.lines),
        columns=infos,
        rows_with_missing=int(has_gap.sum()),
        target=[None, *usable, *filter(_TARGET.fullmatch, usable)][-1],
        part_column=part_column,
        reading=raw.reading,
        given=given,
        sheets=raw.sheets,
        notes=notes,
        preview=[list(row) for row in zip(*(c.preview for c in columns), strict=True)],
    )
    return Table(info, [column.values for column in columns])
