"""Rows as users send them for prediction, turned into one-hot numbers in their own units.

The server, Python and the exported script all read rows with this code. The script copies its
source, so whatever it calls may use only NumPy and the standard library.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cached_property
from math import isnan, nan
from typing import Any

import numpy as np

from descentlab.data.cells import (
    GAPS,
    NONES,
    Notation,
    days,
    gap_numbers,
    quoted,
    read_date,
    read_number,
    tidy,
    without_unit,
)
from descentlab.data.samples import Array, Column, as_label, is_gap, listed, loose_spelling
from descentlab.spec.base import MAX_MAGNITUDE
from descentlab.spec.refusal import Refusal

FIELD = "x"
# NumPy makes 1 of True in a row of numbers.
_TRUTHS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class RowReader:
    columns: Sequence[Column]
    targets: Sequence[str]
    source_columns: Sequence[str]
    has_names: bool  # false where the columns are only numbered, as an array's are

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def width(self) -> int:
        return sum(len(column.input_names) for column in self.columns)

    def numbers(self, rows: Any) -> Array:
        """By name, or by position where the rows or the columns have no names. A gap is NaN."""
        if (named := self._named(rows)) is not None:
            if all(map(_is_sequence, named.values())):
                return self._by_name(named)
            return self._by_name({name: [cell] for name, cell in named.items()})
        if not isinstance(rows, list | tuple):
            return self._by_position(np.atleast_1d(_unmasked(rows)))
        if not rows:
            return np.empty((0, self.width))
        objects = [row for row in map(self._named, rows) if row is not None]
        if not objects:
            return self._by_position(self._as_array(rows))
        if len(objects) < len(rows):
            raise Refusal(f"Only some of the rows have names. {self._forms()}", FIELD)
        for number, row in enumerate(objects, 1):
            self._require_names(row, f"Row {number} has")
        return self._encoded([[row[name] for row in objects] for name in self.names])

    def _named(self, rows: Any) -> dict[str, Any] | None:
        """A row's cells or a table's columns by name. None if they are to go by position."""
        labels = _labels(rows)
        if not isinstance(rows, Mapping) and not (labels and self._are_names(labels, rows)):
            return None
        names = [tidy(str(label)) for label in labels]
        named = {name: rows[label] for name, label in zip(names, labels, strict=True)}
        if len(named) < len(names) and any(names.count(name) > 1 for name in self.names):
            raise Refusal("Two columns have the same name. Rename one.", FIELD)
        return named

    def _are_names(self, labels: Sequence[Any], rows: Any) -> bool:
        """Where both sides have names, the wrong columns must not pass by position."""
        worded = any(isinstance(label, str) for label in labels)
        shared = not {tidy(str(label)) for label in labels}.isdisjoint(self.names)
        if len(self.columns) == 1 and hasattr(rows, "keys") and np.ndim(rows) == 1:
            return worded and shared  # or else the series is a column, and these name its rows
        return shared or (worded and self.has_names)

    def _by_name(self, named: Mapping[str, Any]) -> Array:
        self._require_names(named, "The rows have")
        columns = [named[name] for name in self.names]
        if len(set(map(len, columns))) > 1 or any(getattr(c, "ndim", 1) > 1 for c in columns):
            raise Refusal("Every column needs one value for each row.", FIELD)
        # A list stays one, since NumPy would make words of the numbers among its words.
        return self._encoded([_unmasked(c) if hasattr(c, "ndim") else c for c in columns])

    def _require_names(self, named: Mapping[str, Any], subject: str) -> None:
        if absent := [name for name in self.names if name not in named]:
            raise Refusal(f"{subject} no {listed(absent)}. Give null for a gap.", FIELD)

    def _as_array(self, rows: Sequence[Any]) -> Array:
        lengths = [len(row) if _is_sequence(row) else None for row in rows]
        if len(set(lengths)) > 1:
            odd = next(index for index, length in enumerate(lengths) if length != lengths[0])
            raise Refusal(f"Rows 1 and {odd + 1} differ in length. {self._forms()}", FIELD)
        with suppress(ValueError, OverflowError):
            plain = np.asarray(rows)
            if plain.dtype.kind in "biuf":
                return plain
        if lengths[0] is None:
            return np.fromiter(rows, object)
        return np.array([np.fromiter(row, object) for row in rows])

    def _by_position(self, rows: Array) -> Array:
        if rows.ndim == 1:
            rows = rows[:, None] if len(self.columns) == 1 else rows[None, :]
        rows = rows.reshape(len(rows), int(np.prod(rows.shape[1:])))
        count = rows.shape[1]
        without_targets = [name for name in self.source_columns if name not in self.targets]
        layouts = (self.names, without_targets, self.source_columns)
        layout = next((names for names in layouts if names and len(names) == count), None)
        if layout is layouts[0] and all(column.categories is None for column in self.columns):
            return _checked_numbers(rows, self.columns)
        one_hot = (
            self._as_one_hot(rows) if count == self.width and layout is not layouts[0] else None
        )
        if layout is None:
            if one_hot is None:
                raise Refusal(f"These rows of {count} values do not fit. {self._forms()}", FIELD)
            return one_hot
        place = {name: index for index, name in enumerate(layout)}
        try:
            raw = self._encoded([rows[:, place[name]] for name in self.names])
        except Refusal:
            if one_hot is None:
                raise
            return one_hot
        if one_hot is not None and not np.array_equal(raw, one_hot, equal_nan=True):
            raise Refusal(
                f"Rows of {count} numbers could be the file's columns or one-hot inputs. "
                "Give each row as an object, by column name.",
                FIELD,
            )
        return raw

    def _as_one_hot(self, rows: Array) -> Array | None:
        try:
            inputs = [Column(name) for column in self.columns for name in column.input_names]
            numbers = _checked_numbers(rows, inputs)
        except Refusal:
            return None
        ends = np.cumsum([len(column.input_names) for column in self.columns])
        for column, block in zip(self.columns, np.split(numbers, ends[:-1], axis=1), strict=True):
            if column.categories and ((block < 0).any() or (abs(block.sum(1) - 1) > 1e-6).any()):
                return None
        return numbers

    def _encoded(self, cells: Sequence[Any]) -> Array:
        blocks = [
            _number_column(values, column)[:, None]
            if column.categories is None
            else _category_column(values, column)
            for column, values in zip(self.columns, cells, strict=True)
        ]
        return np.hstack(blocks)

    def _forms(self) -> str:
        count = len(self.columns)
        forms = f"Give each row as {count} value{'s' * (count > 1)} ({listed(self.names, str)})"
        if self.width > count:
            forms += f", as {self.width} one-hot numbers"
        return forms + ", or as an object by column name."


def _labels(rows: Any) -> list[Any]:
    """The keys of a data frame, a mapping, a series or a structured array."""
    if hasattr(rows, "columns"):
        return list(rows.columns)
    if hasattr(rows, "keys"):
        return list(rows.keys())
    return list(rows.dtype.names or ()) if isinstance(rows, np.ndarray | np.void) else []


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _unmasked(cells: Any) -> Array:
    if np.ma.isMaskedArray(cells) and cells.mask.any():
        return np.where(cells.mask, np.array(None), cells)
    return np.asarray(cells)


def _checked_numbers(rows: Array, columns: Sequence[Column]) -> Array:
    if rows.dtype.kind in "biuf":
        numbers = rows.astype(np.float64, copy=False)
        is_plain = not any(c.notation and (c.notation.missing or c.notation.dates) for c in columns)
        if is_plain and not (np.abs(numbers) > MAX_MAGNITUDE).any():
            return numbers
    return np.column_stack(list(map(_number_column, rows.T, columns)))


def _number_column(cells: Any, column: Column) -> Array:
    notation = column.notation or Notation()
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf" and not notation.dates:
        numbers = cells.astype(np.float64)
    else:
        numbers = np.array([_number(cell, column) for cell in cells], float)
    if len(bad := np.flatnonzero(np.abs(numbers) > MAX_MAGNITUDE)):
        cell = cells[bad[0]]
        what = quoted(str(cell)) if isinstance(cell, str) else "no finite number"
        wanted = f"a number within ±{MAX_MAGNITUDE:g}, such as 1234{notation.decimal or '.'}5"
        raise Refusal(
            f"Row {bad[0] + 1} has {what} for {column.name!r}. Give "
            f"{'a date, such as 2024-01-31' if notation.dates else wanted}, or null for a gap.",
            FIELD,
        )
    numbers[np.isin(numbers, gap_numbers(notation.missing))] = nan
    return numbers


def _number(cell: Any, column: Column) -> float:
    """Infinite for anything that is to be refused."""
    notation = column.notation or Notation()
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]").item()
    if is_gap(cell):
        return nan
    if isinstance(cell, date | time | timedelta):
        return days(cell) if notation.dates or isinstance(cell, timedelta) else np.inf
    if not isinstance(cell, str):
        with suppress(TypeError, ValueError, OverflowError):
            # No count of days is as large as 20240131.
            is_date = notation.dates and abs(cell) > 1e7
            return _number(f"{cell:.0f}", column) if is_date else float(cell)
        return np.inf
    text = cell.strip()
    if text in (notation.missing or ()) or (text in NONES and column.notation is None):
        return nan
    if notation.dates:
        number = read_date(text, notation.day_first)
    elif notation.percent and text.endswith("%") and column.unit != "%":
        number = (share := _numeral(text[:-1], notation)) and share / 100
    else:
        number = _numeral(without_unit(text, column.unit or ""), notation)
    return np.inf if number is None else number


def _numeral(text: str, notation: Notation) -> float | None:
    """The table's mark decides what 1.234 is. 1.5 and 1,5 can each mean only one thing."""
    number = read_number(text, notation.decimal)
    return read_number(text) if number is None and not notation.strict else number


def _category_column(cells: Any, column: Column) -> Array:
    categories = column.categories or []
    markers = (column.notation or Notation()).missing
    gaps = GAPS if markers is None else {"", *markers}
    exact = {_spelling(category): index for index, category in enumerate(categories)}
    loose: dict[str, int | None] = {}
    for word, index in exact.items():
        key = _loosely(word, column)
        loose[key] = None if key in loose else index

    def index_of(word: str) -> float:
        if word in exact:
            return exact[word]
        if tidy(word) in exact:
            return exact[tidy(word)]
        if tidy(word) in gaps:
            return nan
        index = loose.get(_loosely(word, column))
        if index is None:
            raise Refusal(
                f"{column.name!r} has no category {quoted(word)}. It has {listed(categories)}; "
                "give null for a gap.",
                FIELD,
            )
        return index

    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufU":
        distinct, places = np.unique(cells, return_inverse=True)
        indices = np.array([index_of(_spelling(cell)) for cell in distinct.tolist()], float)[places]
    else:
        words = list(map(_spelling, cells))
        known = {word: index_of(word) for word in dict.fromkeys(words)}
        indices = np.array([known[word] for word in words], float)
    return Column.one_hot(indices, len(categories))


def _loosely(word: str, column: Column) -> str:
    """Equal for 'Male' and 'male', for 7, 7.0 and 007, and for True and 1."""
    number = _numeral(word, column.notation or Notation("."))
    loose = loose_spelling(tidy(word) if number is None or isnan(number) else _spelling(number))
    return _TRUTHS.get(loose, loose)


def _spelling(cell: Any) -> str:
    if is_gap(cell):
        return ""
    return str(as_label(float(cell)) if isinstance(cell, float | np.floating) else cell)
