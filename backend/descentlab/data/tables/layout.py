"""Where a table starts in its file, and whether it has a header.

A row is judged by the rows below it: a number above numbers is data, a word above them a name.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, mode
from typing import NamedTuple

from descentlab.data.tables.cells import Row, quoted
from descentlab.data.tables.numerals import NUMBER_GAPS, is_date, is_number, read_number
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading

MOST_ROWS_JUDGED = 60
MOST_COLUMNS_JUDGED = 200
YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Layout:
    names: list[str] | None
    top: int  # the index of the table's first row: its header, or else its first data
    start: int  # the index of the first row of data
    width: int  # cells in a row
    used_width: int  # a row may leave off the empty cells after these


class _Votes(NamedTuple):
    numbers: int  # numbers in columns of numbers
    words: int  # words in columns of numbers
    known: int  # categories that other rows have too
    new: int  # categories that no other row has

    @property
    def is_data(self) -> bool:
        return self.numbers + self.known > self.words + (0 if self.numbers else self.new)


def find_layout(head: Sequence[Row], reading: Reading, word: str) -> Layout:
    """`head` is the first rows that are not blank; `word` is what the file's rows are called."""
    rows = [[cell.strip() for cell in row.cells] for row in head]
    columns = _Columns(rows)
    header, start = _find_header(head, rows, columns, reading, word)
    if header is None:
        return Layout(None, start, start, columns.width, columns.used_width)
    names = _names(rows[header], rows[start:], columns, f"{word} {head[header].line}")
    used_width = max(columns.used_width, _extent(names))
    width = max(columns.width, used_width)
    return Layout((names + [""] * width)[:width], header, start, width, used_width)


class _Columns:
    """What the columns are like, going by the rows that are well below any header."""

    def __init__(self, rows: list[list[str]]) -> None:
        lower = rows[min(len(rows) // 2, MOST_ROWS_JUDGED) :]
        self.width = mode(map(len, lower))
        self.body = [row for row in lower if len(row) == self.width]
        self.used_width = max(map(_extent, self.body))
        self.filled = median(map(_filled, self.body))
        whole = [row for row in rows if len(row) == self.width]
        judged = range(min(self.width, MOST_COLUMNS_JUDGED))
        self.counts = [Counter(row[index] for row in whole) for index in judged]
        self.numeric = [self._is_numeric(index) for index in judged]

    def _is_numeric(self, index: int) -> bool:
        cells = [row[index] for row in self.body[:40] if row[index] not in NUMBER_GAPS]
        return 2 * sum(is_number(cell) or is_date(cell) for cell in cells) > len(cells)

    def is_full(self, row: list[str]) -> bool:
        """Unlike a title. pandas and R leave the first name blank."""
        blank_corner = not row[0] and bool(row[-1])
        return 2 * (_filled(row) + blank_corner) > self.filled

    def votes(self, row: list[str]) -> _Votes:
        numbers = words = known = new = 0
        for cell, counts, numeric in zip(row, self.counts, self.numeric, strict=False):
            if cell in NUMBER_GAPS:
                continue
            if numeric:
                numbers += (fits := is_number(cell) or is_date(cell))
                words += not fits
            elif counts[cell] > 1:
                known += 1
            else:
                new += 2 * len(counts) <= counts.total()
        if numbers and self._numbers_are_names(row):
            return _Votes(0, words + numbers, known, new)
        return _Votes(numbers, words, known, new)

    def _numbers_are_names(self, row: list[str]) -> bool:
        """Years, 0, 1, 2, … or a long even scale, where the rows below are nothing like it."""

        def counts_up(cells: list[str]) -> bool:
            numbers = [read_number(cell) or 0 for cell in cells if is_number(cell)]
            steps = {round(after - before, 9) for before, after in pairwise(numbers)}
            if not steps or min(steps) <= 0:
                return False
            from_zero = len(numbers) >= 3 and numbers == list(range(len(numbers)))
            years = all(number % 1 == 0 and int(number) in YEARS for number in numbers)
            return from_zero or years or (len(numbers) >= 8 and len(steps) == 1)

        below = [other for other in self.body[:20] if other is not row]
        return counts_up(row) and 4 * sum(map(counts_up, below)) < len(below)


def _find_header(
    head: Sequence[Row], rows: list[list[str]], columns: _Columns, reading: Reading, word: str
) -> tuple[int | None, int]:
    """The header's index, if there is one, and that of the first row of data."""
    judged = range(min(len(rows), MOST_ROWS_JUDGED))
    full = [i for i in judged if columns.is_full(rows[i])] or [0]
    data = next(
        (i for i in full if len(rows[i]) >= columns.used_width and _is_data(rows[i], columns)),
        full[0] + 1,
    )
    if reading.skip_rows is not None:
        header = 0 if data > 0 else None
    else:
        header = _best_header([i for i in full if i < data], head, rows, columns)
    first = 0 if reading.skip_rows is not None else data if header is None else header
    first = min(first, len(rows) - 1)

    votes = columns.votes(rows[first])
    if reading.header is None and votes.words and votes.numbers >= votes.words:
        raise Refusal(
            f"{word.capitalize()} {head[first].line} ({quoted(', '.join(rows[first]))}) has both "
            "words and numbers above columns of numbers. Say whether it is the header.",
            "reading.header",
        )
    if not (header is not None if reading.header is None else reading.header):
        while first and _is_sparse_data(rows[first - 1], columns):
            first -= 1
        return None, first
    start = first + 1
    while start < data and _is_units(rows[start], columns):
        start += 1
    return first, start


def _is_data(row: list[str], columns: _Columns) -> bool:
    is_comment = row[0].startswith("#") and not columns.body[0][0].startswith("#")
    return not is_comment and columns.votes(row).is_data


def _best_header(
    above: list[int], head: Sequence[Row], rows: list[list[str]], columns: _Columns
) -> int | None:
    """Of the unbroken rows nearest to the data, the one with the most different names."""

    def fits(row: list[str]) -> bool:
        return (
            0
            <= columns.width - _extent(_uncommented(row, columns))
            <= (columns.width - columns.used_width + (not row[0].startswith("#")))
            or len(row) == columns.width
        )

    fitting = [i for i in above if fits(rows[i])]
    # One that does not fit is refused later, which is better than taking it for a title.
    candidates = fitting or [i for i in above[-1:] if not rows[i][0].startswith("#")]
    block = candidates[-1:]
    for index in reversed(candidates[:-1]):
        if head[index].line + 1 < head[block[0]].line:
            break
        block.insert(0, index)
    return max(block, key=lambda i: len(set(rows[i][1:]) - {""}), default=None)


def _is_sparse_data(row: list[str], columns: _Columns) -> bool:
    votes = columns.votes(row)
    only_gaps = NUMBER_GAPS.issuperset(row)
    return len(row) == columns.width and not votes.words and (votes.is_data or only_gaps)


def _is_units(row: list[str], columns: _Columns) -> bool:
    votes = columns.votes(row)
    bracketed = all(re.fullmatch(r"[(\[].*[)\]]|[-=:]*", cell) for cell in row)
    return not votes.numbers and (bracketed or (votes.words > 1 and not votes.known))


def _names(header: list[str], data: list[list[str]], columns: _Columns, place: str) -> list[str]:
    names = _uncommented(header, columns)
    if len(names) >= columns.used_width:
        return names
    # R writes no name for its column of row names.
    row_names = [row[0] for row in data]
    numbers = [int(name) for name in row_names if name.isdecimal() and len(name) < 19]
    named_rows = len(set(row_names)) == len(row_names) and numbers == sorted(numbers)
    if len(names) + 1 == columns.used_width and named_rows:
        return ["", *names]
    raise Refusal(
        f"The header on {place} has {len(names)} names, but the rows have {columns.used_width} "
        "cells. Check the separator and the lines above the table, and quote cells that hold "
        "the separator.",
        "reading.separator",
    )


def _uncommented(row: list[str], columns: _Columns) -> list[str]:
    """NumPy writes its header as a comment."""
    if row[0] == "#" and len(row) > columns.width:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _extent(row: Sequence[str]) -> int:
    return next((index + 1 for index in reversed(range(len(row))) if row[index]), 0)
