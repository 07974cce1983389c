"""Rows as users send them for prediction, turned into one-hot numbers in their own units."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import isfinite, isnan, nan
from typing import Any

import numpy as np

from descentlab.data.samples import Array, Column, as_label, listed, loose_spelling
from descentlab.data.tables.numerals import is_ambiguous, read_number, without_unit
from descentlab.data.tables.text import GAPS, quoted, tidy
from descentlab.spec.limits import MAX_MAGNITUDE
from descentlab.spec.refusal import Refusal

FIELD = "x"


@dataclass(frozen=True)
class RowReader:
    columns: Sequence[Column]
    targets: Sequence[str]
    source_columns: Sequence[str]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def width(self) -> int:
        return sum(len(column.input_names) for column in self.columns)

    def numbers(self, rows: Any) -> Array:
        """A gap is NaN. In lists it is written None; arrays and data frames may have NaN."""
        if hasattr(rows, "columns"):
            named = {str(name): np.asarray(rows[name]) for name in rows.columns}
            if not any(map(_tidy_keys(named).__contains__, self.names)):
                return self.numbers(np.asarray(rows))
            return self._by_name(named)
        if isinstance(rows, Mapping):
            several = all(np.ndim(cells) == 1 for cells in rows.values())
            return self._by_name(rows if several else {key: [rows[key]] for key in rows})
        if not isinstance(rows, list | tuple):
            return self._by_position(np.atleast_1d(np.asarray(rows)))
        if not rows:
            return np.empty((0, self.width))
        if all(isinstance(row, Mapping) for row in rows):
            return self._from_objects(rows)
        return self._by_position(self._as_array(rows))

    def _from_objects(self, rows: Sequence[Mapping[Any, Any]]) -> Array:
        tidied = [_tidy_keys(row) for row in rows]
        for number, row in enumerate(tidied, 1):
            self._require_names(row, f"Row {number} has")
        return self._encoded([[row[name] for row in tidied] for name in self.names])

    def _by_name(self, columns: Mapping[Any, Any]) -> Array:
        named = _tidy_keys(columns)
        self._require_names(named, "The rows have")
        if len({len(named[name]) for name in self.names}) > 1:
            raise Refusal("Every column needs one value for each row.", FIELD)
        return self._encoded([named[name] for name in self.names])

    def _require_names(self, named: Mapping[str, Any], subject: str) -> None:
        if absent := [name for name in self.names if name not in named]:
            raise Refusal(f"{subject} no {listed(absent)}. Give null for a gap.", FIELD)

    def _as_array(self, rows: Sequence[Any]) -> Array:
        lengths = [len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in rows]
        if len(set(lengths)) > 1:
            odd = next(index for index, length in enumerate(lengths) if length != lengths[0])
            raise Refusal(f"Rows 1 and {odd + 1} differ in length. {self._forms()}", FIELD)
        with suppress(ValueError, OverflowError):
            plain = np.asarray(rows)
            if plain.dtype.kind in "biuf" and np.isfinite(plain).all():
                return plain
        cells = np.empty((len(rows), 1 if lengths[0] is None else lengths[0]), object)
        for index, row in enumerate(rows):
            for place, cell in enumerate([row] if lengths[0] is None else row):
                # Only a data frame or an array means a gap by NaN.
                cells[index, place] = np.inf if isinstance(cell, float) and cell != cell else cell
        return cells[:, 0] if lengths[0] is None else cells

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
            inputs = [Column(name=name) for column in self.columns for name in column.input_names]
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


def _tidy_keys(named: Mapping[Any, Any]) -> dict[str, Any]:
    return {tidy(str(key)): value for key, value in named.items()}


def as_pixels(numbers: Array) -> Array:
    """Images from 0 to 1. One with a value above 1 is taken to run from 0 to 255."""
    if not ((numbers >= 0) & (numbers <= 255)).all():
        raise Refusal("Pixels run from 0 to 1, or from 0 to 255, with no gaps.", FIELD)
    return np.where(numbers.max(axis=1, keepdims=True, initial=0) > 1, numbers / 255, numbers)


def _checked_numbers(rows: Array, columns: Sequence[Column]) -> Array:
    if rows.dtype.kind in "biuf":
        numbers = rows.astype(np.float64, copy=False)
        if not (np.abs(numbers) > MAX_MAGNITUDE).any():
            return numbers
    return np.column_stack(list(map(_number_column, rows.T, columns)))


def _number_column(cells: Any, column: Column) -> Array:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        numbers = cells.astype(np.float64)
    else:
        nan_is_a_gap = isinstance(cells, np.ndarray)
        numbers = np.array([_number(cell, column.unit, nan_is_a_gap) for cell in cells], float)
    if len(bad := np.flatnonzero(np.abs(numbers) > MAX_MAGNITUDE)):
        cell = cells[bad[0]]
        what = quoted(str(cell)) if isinstance(cell, str) else "no finite number"
        raise Refusal(
            f"Row {bad[0] + 1} has {what} for {column.name!r}. Give a number within "
            f"±{MAX_MAGNITUDE:g}, or null for a gap.",
            FIELD,
        )
    return numbers


def _number(cell: Any, unit: str | None, nan_is_a_gap: bool) -> float:
    """Infinite for anything that is to be refused."""
    if isinstance(cell, str):
        numeral = without_unit(cell, unit or "")
        number = None if is_ambiguous(numeral) else read_number(numeral)
        return np.inf if number is None else number
    if cell is None or str(cell) == "<NA>":
        return nan
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.inf
    return value if nan_is_a_gap or isfinite(value) else np.inf


def _category_column(cells: Any, column: Column) -> Array:
    categories = column.categories or []
    exact = {_spelling(category): index for index, category in enumerate(categories)}
    loose: dict[str, int | None] = {}
    for word, index in exact.items():
        loose[_loosely(word)] = None if _loosely(word) in loose else index

    def index_of(word: str) -> float:
        if word in exact:
            return exact[word]
        if word in GAPS:
            return nan
        index = loose.get(_loosely(word))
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


def _loosely(word: str) -> str:
    """Equal for 'Male' and 'male', and for 7, 7.0 and 007."""
    number = read_number(word)
    return loose_spelling(word if number is None or isnan(number) else _spelling(number))


def _spelling(cell: Any) -> str:
    return "" if cell is None else tidy(str(as_label(cell) if isinstance(cell, float) else cell))
