"""Read a table from a file, or from named columns such as a data frame's."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.samples import Array, listed
from descentlab.data.tables.columns import RawColumn, Typed, decimal_marks, typed_column
from descentlab.data.tables.formats import read_cells
from descentlab.data.tables.profile import describe_labels, describe_numbers, numbers_as_categories
from descentlab.data.tables.table import ColumnInfo, Table, TableInfo, check_shape
from descentlab.data.tables.text import JOINT, RawTable, as_cell, quoted, tidy
from descentlab.spec.base import MAX_MAGNITUDE
from descentlab.spec.data import MAX_NAME_LENGTH, ColumnType, Reading
from descentlab.spec.refusal import Refusal

MOST_NOTES = 30
MOST_CLOSING_ROWS = 10
MOST_SUBTOTALS = 10_000
FEWEST_ROWS_WITHOUT_LABEL = 6
_TARGET = re.compile(r"target|class|label|outcome|response|survived|species|y", re.IGNORECASE)
_TOTAL = re.compile(r"totals?\b|gesamt\b|summe\b")
_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|avg|mean):?", re.I)
# These are also names and grades, so they count only beside one of the above.
_STATISTIC = re.compile(r"(median|min|max|sd|st(d|andard)?\.? ?dev\w*|std|count|n)\.?:?", re.I)


def read_table(path: Path, reading: Reading | None = None) -> Table:
    """CSV, TSV, white-space separated text, ARFF or xlsx, told apart by their contents."""
    reading = reading or Reading()
    raw = read_cells(path, reading)
    columns = _typed_columns(raw)
    summaries, notes = _summary_rows(raw, columns)
    raw.notes += notes
    if summaries:
        del columns
        raw = raw.without(set(summaries))
        columns = _typed_columns(raw)
    return _table(columns, raw, reading)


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
    raw = RawTable("columns", None, [], range(1, rows + 1), reading)
    names = _names([heading for heading, _ in named])
    _check_types(names, reading)
    typed = [
        _typed_values(name, heading, column, raw)
        for name, (heading, column) in zip(names, named, strict=True)
    ]
    return _table(typed, raw, reading)


def _typed_columns(raw: RawTable) -> list[Typed]:
    headings = raw.names or [""] * len(raw.columns)
    kept = [
        index
        for index, joined in enumerate(raw.columns)
        if headings[index].strip() or joined.strip(JOINT + " \t")
    ]
    names = _names([headings[index] for index in kept])
    _check_types(names, raw.reading)
    columns = [
        RawColumn(
            name,
            tidy(headings[index]) if raw.names else None,
            raw.columns[index],
            raw.declared.get(index),
            raw.reading.types.get(name),
        )
        for name, index in zip(names, kept, strict=True)
    ]
    marks = decimal_marks(columns, raw)
    return [typed_column(column, mark, raw) for column, mark in zip(columns, marks, strict=True)]


def _typed_values(name: str, heading: str, column: Any, raw: RawTable) -> Typed:
    chosen = raw.reading.types.get(name)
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
    untyped = RawColumn(name, heading, JOINT.join(cells), None, chosen)
    return typed_column(untyped, decimal_marks([untyped], raw)[0], raw)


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


def _table(columns: Sequence[Typed], raw: RawTable, given: Reading) -> Table:
    rows = len(raw.lines)
    has_gap = np.zeros(rows, bool)
    for column in columns:
        if column.info.missing:
            has_gap |= np.isnan(column.values)
    notes = [*raw.notes, *(note for column in columns for note in column.notes)]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."]
    info = TableInfo(
        format=raw.format,
        rows=rows,
        columns=[column.info for column in columns],
        rows_with_missing=int(has_gap.sum()),
        target=_likely_target([column.info for column in columns]),
        reading=raw.reading,
        given=given,
        sheets=raw.sheets,
        notes=notes,
        preview=[list(row) for row in zip(*(c.preview for c in columns), strict=True)],
    )
    return Table(info, [column.values for column in columns])


def _likely_target(columns: Sequence[ColumnInfo]) -> str | None:
    usable = [column.name for column in columns if column.task and not column.left_out]
    named = [name for name in usable if _TARGET.fullmatch(name)]
    return (named or usable)[-1] if usable else None


def _summary_rows(raw: RawTable, columns: Sequence[Typed]) -> tuple[list[int], list[str]]:
    """The rows to leave out, and what to tell the user."""
    numbers = [column.values for column in columns if column.info.type == "number"]
    labels = [column.labels for column in columns if column.labels]
    rows = {row for joined in labels for row in _closing_rows(joined, len(raw.lines))}
    notes = []
    for joined in labels:
        named = _named_totals(joined)
        if _are_subtotals(list(named), numbers):
            rows.update(named)
        elif kept := [row for row in named.keys() - rows if _SUMMARY.fullmatch(named[row])]:
            row = min(kept)
            notes.append(f"{quoted(named[row])} on {raw.place(row)} is no sum, so it is kept.")
    if not rows and _last_row_sums_up(raw, numbers):
        rows.add(len(raw.lines) - 1)
    if not rows or len(rows) == len(raw.lines):
        return [], notes
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return sorted(rows), [*notes, f"Skipped {raw.place(min(rows))}{more}: totals or averages."]


def _closing_rows(joined: str, count: int) -> range:
    """Last rows with labels like Mean and SD, which no other row has."""
    last = joined.rsplit(JOINT, MOST_CLOSING_ROWS)[1:]
    labels: list[str] = []
    for cell in reversed(last):
        label = cell.strip()
        if not (_SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label)):
            break
        if (JOINT + joined + JOINT).count(JOINT + cell + JOINT) > 1 or label in labels:
            break
        labels.append(label)
    return range(count - len(labels), count) if any(map(_SUMMARY.fullmatch, labels)) else range(0)


def _named_totals(joined: str) -> dict[int, str]:
    """Labels like 'North total', by row."""
    lower = joined.lower()
    if not 0 < sum(map(lower.count, ("total", "gesamt", "summe"))) <= MOST_SUBTOTALS:
        return {}
    cells = enumerate(joined.split(JOINT))
    return {row: cell.strip() for row, cell in cells if _TOTAL.search(cell.lower())}


def _are_subtotals(rows: list[int], numbers: Sequence[Array]) -> bool:
    """Whether, in some column, each is the sum of the group above or below it, or of all."""
    for values in numbers if rows else ():
        others = np.nan_to_num(values)
        others[rows] = 0
        groups = np.add.reduceat(others, [0, *rows])
        sums = np.array([groups[:-1], groups[1:], np.full(len(rows), others.sum())])
        terms = np.add.reduceat(others != 0, [0, *rows], dtype=np.intp)
        several = np.array([terms[:-1], terms[1:], np.full(len(rows), terms.sum())]) > 1
        equal = _equal(sums, values[rows])
        # A row may well equal the one beside it.
        if equal.any(axis=0).all() and (equal & several).any():
            return True
    return False


def _last_row_sums_up(raw: RawTable, numbers: Sequence[Array]) -> bool:
    """Whatever its label: sums in every column that it fills, or means below a blank line."""
    filled = [values for values in numbers if not np.isnan(values[-1])]
    if len(raw.lines) < FEWEST_ROWS_WITHOUT_LABEL or not filled:
        return False
    set_apart = raw.lines[-1] - raw.lines[-2] > raw.lines[-2] - raw.lines[-3]
    for values in filled:
        above = values[:-1][~np.isnan(values[:-1])]
        is_sum = np.count_nonzero(above) > 2 and _equal(above.sum(), values[-1])
        if not (is_sum or (set_apart and len(above) and _equal(above.mean(), values[-1]))):
            return False
    # One column beside labels could add up by chance.
    return len(filled) > 1 or len(filled) < len(numbers) or len(raw.lines) > 20


def _equal(sums: Array, values: Array) -> Array:
    return np.isclose(sums, values, rtol=1e-4, atol=0)
