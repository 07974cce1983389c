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

from descentlab.data.tables import text
from descentlab.data.tables.text import GAPS, NUMBER_GAPS, Row, quoted
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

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
    hashed: bool  # whether rows of data start with #, which is then no comment


class _Votes(NamedTuple):
    numbers: int  # numbers in columns of numbers
    words: int  # words in columns of numbers
    known: int  # categories that other rows have too
    new: int  # categories that no other row has
    gaps: int  # marks like ? in columns of numbers

    @property
    def is_data(self) -> bool:
        if self.gaps and not self.words:
            return True
        return self.numbers + self.known > self.words + (0 if self.numbers else self.new)


def find_layout(head: Sequence[Row], reading: Reading, word: str) -> Layout:
    """`head` is the first rows that are not blank; `word` is what the file's rows are called."""
    rows = [[cell.strip() for cell in row.cells] for row in head]
    columns = _Columns(rows)
    header, start = _find_header(head, rows, columns, reading, word)
    if header is None:
        return Layout(None, start, start, columns.width, columns.used_width, columns.hashed)
    names = _names(rows[header], rows[start:], columns, f"{word} {head[header].line}")
    used_width = max(columns.used_width, _extent(names))
    width = max(columns.width, used_width)
    return Layout((names + [""] * width)[:width], header, start, width, used_width, columns.hashed)


class _Columns:
    """What the columns are like, going by the rows that are well below any header."""

    def __init__(self, rows: list[list[str]]) -> None:
        lower = rows[min(len(rows) // 2, MOST_ROWS_JUDGED) :]
        self.width = mode(map(len, lower))
        self.body = [row for row in lower if len(row) == self.width]
        self.used_width = max(map(_extent, self.body))
        self.hashed = 2 * sum(text.is_comment(row[0]) for row in self.body) > len(self.body)
        self.filled = median(map(_filled, self.body))
        whole = [row for row in rows if len(row) == self.width]
        judged = range(min(self.width, MOST_COLUMNS_JUDGED))
        self.counts = [Counter(row[index] for row in whole) for index in judged]
        self.numeric = [self._share_of_numbers(index) for index in judged]
        self.units = [
            {text.unit_of(row[index]) for row in self.body[:40]} | {""} for index in judged
        ]

    def _share_of_numbers(self, index: int) -> float:
        """0 unless they are the most."""
        cells = [row[index] for row in self.body[:40] if row[index] not in NUMBER_GAPS]
        numbers = sum(text.is_number(cell) or text.is_date(cell) for cell in cells)
        return numbers / len(cells) if 2 * numbers > len(cells) else 0

    def is_full(self, row: list[str]) -> bool:
        """Unlike a title. pandas and R leave the first name blank."""
        blank_corner = not row[0] and bool(row[-1])
        return 2 * (_filled(row) + blank_corner) > self.filled

    def votes(self, row: list[str]) -> _Votes:
        numbers = words = known = new = gaps = among_words = 0
        judged = zip(row, self.counts, self.numeric, self.units, strict=False)
        for cell, counts, numeric, units in judged:
            if cell in NUMBER_GAPS:
                gaps += bool(numeric and cell) and cell in GAPS
            elif numeric:
                # Above times in seconds, 100m is a name.
                fits = text.is_date(cell) or (text.is_number(cell) and text.unit_of(cell) in units)
                numbers += fits
                words += not fits
                among_words += not fits and numeric < 1
            elif counts[cell] > 1:
                known += 1
            else:
                new += 2 * len(counts) <= counts.total()
        if numbers and self._numbers_are_names(row):
            return _Votes(0, words + numbers, known, new, gaps)
        # A word proves little in a column that has others, such as ticket numbers.
        if numbers > words:
            words -= among_words
        return _Votes(numbers, words, known, new, gaps)

    def numbers_stand_out(self, row: list[str]) -> bool:
        """Rising numbers that could be names: whole above fractions, or far out of range."""
        below = [other for other in self.body[:20] if other is not row]
        numbers = []
        for index, cell in enumerate(row[: len(self.numeric)]):
            if not self.numeric[index]:
                continue
            number = text.read_number(cell)
            others = [n for other in below if (n := text.read_number(other[index])) and n == n]
            if number is None or number != number or len(others) < 2:
                return False
            whole = cell.isdecimal() and 5 * sum(n % 1 == 0 for n in others) < len(others)
            if not whole and number < max(others) + 10 * (max(others) - min(others) or abs(number)):
                return False
            numbers.append(number)
        return len(numbers) > 1 and all(before < after for before, after in pairwise(numbers))

    def _numbers_are_names(self, row: list[str]) -> bool:
        """Years, 0, 1, 2, … or a long even scale, where the rows below are nothing like it."""

        def counts_up(cells: list[str]) -> bool:
            numbers = [text.read_number(cell) or 0 for cell in cells if text.is_number(cell)]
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
        above = [i for i in full if i < data]
        # Names for half of the cells are what unquoted decimal commas leave.
        if not above and 0 < data < len(rows) and 2 * _filled(rows[data - 1]) == columns.width > 2:
            above = [data - 1] if len(rows[data - 1]) < columns.width else []
        header = _best_header(above, head, rows, columns)
    first = 0 if reading.skip_rows is not None else data if header is None else header
    first = min(first, len(rows) - 1)

    if reading.header is None and (doubt := _doubt(rows[first], header is not None, columns)):
        raise Refusal(
            f"{word.capitalize()} {head[first].line} ({quoted(', '.join(rows[first]))}) {doubt}. "
            "Say whether it is the header.",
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


def _doubt(row: list[str], is_header: bool, columns: _Columns) -> str | None:
    votes = columns.votes(row)
    if votes.words and votes.numbers >= votes.words:
        return "has both words and numbers above columns of numbers"
    if is_header and votes.known and not votes.words:
        return "has words that the rows below have too"
    if not is_header and columns.numbers_stand_out(row):
        return "has numbers unlike those below, which could be names"
    return None


def _is_data(row: list[str], columns: _Columns) -> bool:
    return (columns.hashed or not text.is_comment(row[0])) and columns.votes(row).is_data


def _best_header(
    above: list[int], head: Sequence[Row], rows: list[list[str]], columns: _Columns
) -> int | None:
    """Of the unbroken rows nearest to the data, the one with the most different names."""

    def fits(row: list[str]) -> bool:
        unnamed = columns.width - _extent(_uncommented(row, columns))
        # R leaves out the name of its row names.
        spare = columns.width - columns.used_width + (not text.is_comment(row[0]))
        return 0 <= unnamed <= spare or len(row) == columns.width

    def merit(index: int) -> tuple[int, bool]:
        return len(set(rows[index][1:]) - {""}), not any(map(text.is_number, rows[index]))

    fitting = [i for i in above if fits(rows[i])]
    # One that does not fit is refused later, which is better than taking it for a title.
    candidates = fitting or [i for i in above[-1:] if not text.is_comment(rows[i][0])]
    block = candidates[-1:]
    for index in reversed(candidates[:-1]):
        if head[index].line + 1 < head[block[0]].line:
            break
        block.insert(0, index)
    return max(block, key=merit, default=None)


def _is_sparse_data(row: list[str], columns: _Columns) -> bool:
    votes = columns.votes(row)
    only_gaps = NUMBER_GAPS.issuperset(row)
    return len(row) == columns.width and not votes.words and (votes.is_data or only_gaps)


def _is_units(row: list[str], columns: _Columns) -> bool:
    votes = columns.votes(row)
    bracketed = all(re.fullmatch(r"[(\[].*[)\]]|[-=:]*", cell) for cell in row)
    filled = sum(cell not in NUMBER_GAPS for cell in row)
    worded = not votes.known and (votes.words > 1 or 0 < votes.words == filled)
    return not votes.numbers and (bracketed or worded)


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
