"""Where a table starts in its file, and whether it has a header.

A row is judged by the rows below it: a number above numbers is data, a word above them a name.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median, mode
from typing import NamedTuple

from descentlab.data.cells import GAPS, NONES, NUMBER_GAPS, quoted, read_number, tidy
from descentlab.data.tables.raw import is_date, is_number, is_reading, unit_of
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

MOST_ROWS_JUDGED = 60
MOST_COLUMNS_JUDGED = 200
YEARS = range(1800, 2200)


class Layout(NamedTuple):
    names: list[str] | None
    top: int  # the index of the table's first row: its header, or else its first data
    width: int  # cells in a row
    used_width: int  # a row may leave off the empty cells after these
    hashed: bool  # whether rows of data start with #, which is then no comment


class _Votes(NamedTuple):
    numbers: int  # numbers in columns of numbers
    words: int  # words in columns of numbers
    known: int  # categories that other rows have too
    is_data: bool


def is_comment(cell: str) -> bool:
    return cell.startswith("#") and cell.strip() not in GAPS


def names_found(row: Sequence[str], names: Collection[str]) -> int:
    wanted = set(map(str.casefold, names))
    return len(wanted.intersection(tidy(cell).casefold() for cell in row)) if wanted else 0


def find_layout(
    lines: Sequence[int], rows: list[list[str]], reading: Reading, names: Collection[str], word: str
) -> Layout:
    """`rows` are the first that are not blank, and `word` is what the file's rows are called."""
    found = [names_found(row, names) for row in rows[:MOST_ROWS_JUDGED]]
    if any(found) and reading.header is not False:
        top, is_header = found.index(max(found)), True
        body = _Body(rows[top + 1 :] or rows)
    else:
        body = _Body(rows)
        top, is_header = _find_top(lines, rows, body, reading.skip_rows is not None)
        if reading.header is None and (doubt := body.doubt(rows[top], is_header)):
            raise Refusal(
                f"{word.capitalize()} {lines[top]} ({quoted(', '.join(rows[top]))}) {doubt}. "
                "Say whether it is the header.",
                "reading.header",
            )
    if not (is_header if reading.header is None else reading.header):
        while top and len(rows[top - 1]) == body.width and body.votes(rows[top - 1]).is_data:
            top -= 1  # rows of mostly gaps looked like titles
        return Layout(None, top, body.width, body.used_width, body.hashed)
    header = _header(rows[top], rows[top + 1 :], body, f"{word} {lines[top]}")
    used_width = max(body.used_width, _extent(header))
    width = max(body.width, used_width)
    return Layout((header + [""] * width)[:width], top, width, used_width, body.hashed)


class _Body:
    """What the columns are like, going by the rows that are well below any header."""

    def __init__(self, rows: list[list[str]]) -> None:
        lower = rows[min(len(rows) // 2, MOST_ROWS_JUDGED) :]
        self.width = mode(map(len, lower))
        self.rows = [row for row in lower if len(row) == self.width]
        self.used_width = max(map(_extent, self.rows))
        self.hashed = 2 * sum(is_comment(row[0]) for row in self.rows) > len(self.rows)
        self.filled = median(sum(map(bool, row)) for row in self.rows)
        judged = range(min(self.width, MOST_COLUMNS_JUDGED))
        self.counts = [Counter(row[i] for row in rows if len(row) == self.width) for i in judged]
        cells = [[row[i] for row in self.rows[:40] if row[i] not in NUMBER_GAPS] for i in judged]
        self.units = [{"", *map(unit_of, column)} for column in cells]
        shares = (sum(is_number(c) or is_date(c) for c in col) / (len(col) or 1) for col in cells)
        self.numeric = [share if share > 0.5 else 0 for share in shares]

    def is_full(self, row: list[str]) -> bool:
        """Unlike a title. pandas and R leave the first name blank."""
        return 2 * (sum(map(bool, row)) + (not row[0] and bool(row[-1]))) > self.filled

    def votes(self, row: list[str]) -> _Votes:
        numbers = words = known = new = gaps = among_words = 0
        judged = zip(row, self.counts, self.numeric, self.units, strict=False)
        for cell, counts, numeric, units in judged:
            if cell in NUMBER_GAPS or (numeric and cell in NONES):
                gaps += bool(numeric and cell) and (cell in GAPS or cell in NONES)
            elif numeric:
                # <0.1 is a reading. Above times in seconds, 100m is a name.
                fits = is_date(cell) or (is_reading(cell) and unit_of(cell) in units)
                numbers += fits
                words += not fits
                among_words += not fits and numeric < 1
            elif counts[cell] > 1:
                known += 1
            else:
                new += 2 * len(counts) <= counts.total()
        if (
            numbers
            and _is_scale(row)
            and 4 * sum(map(_is_scale, below := self._below(row))) < len(below)
        ):
            numbers, words = 0, words + numbers
        elif numbers > words:
            words -= among_words  # a word proves little in a column that has others
        is_data = numbers + known > words + (0 if numbers else new) or (gaps > 0 and not words)
        return _Votes(numbers, words, known, is_data and (self.hashed or not is_comment(row[0])))

    def doubt(self, row: list[str], is_header: bool) -> str | None:
        votes = self.votes(row)
        if votes.words and (votes.numbers >= votes.words):
            return "has both words and numbers above columns of numbers"
        if is_header and votes.known and not votes.words:
            return "has words that the rows below have too"
        numeric = [index for index, share in enumerate(self.numeric[: len(row)]) if share]
        if not is_header and len(numeric) > 1 and all(self._stands_out(row, i) for i in numeric):
            numbers = [read_number(row[index]) or 0 for index in numeric]
            if all(before < after for before, after in pairwise(numbers)):
                return "has numbers unlike those below, which could be names"
        return None

    def _stands_out(self, row: list[str], index: int) -> bool:
        """A whole number above fractions, or one far out of range."""
        number = read_number(row[index])
        others = [n for other in self._below(row) if (n := read_number(other[index])) and n == n]
        if number is None or len(others) < 2:
            return False
        whole = row[index].isdecimal() and 5 * sum(n % 1 == 0 for n in others) < len(others)
        return whole or number >= max(others) + 10 * (max(others) - min(others) or abs(number))

    def _below(self, row: list[str]) -> list[list[str]]:
        return [other for other in self.rows[:20] if other is not row]


def _is_scale(row: list[str]) -> bool:
    """Numbers that serve as names: years, 0, 1, 2, … or a long even scale."""
    numbers = [read_number(cell) or 0 for cell in row if is_number(cell)]
    steps = {round(after - before, 9) for before, after in pairwise(numbers)}
    if not steps or min(steps) <= 0:
        return False
    from_zero = len(numbers) >= 3 and numbers == list(range(len(numbers)))
    years = all(number % 1 == 0 and int(number) in YEARS for number in numbers)
    return from_zero or years or (len(numbers) >= 8 and len(steps) == 1)


def _find_top(
    lines: Sequence[int], rows: list[list[str]], body: _Body, is_first: bool
) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    full = [i for i, row in enumerate(rows[:MOST_ROWS_JUDGED]) if body.is_full(row)] or [0]
    found = (i for i in full if len(rows[i]) >= body.used_width and body.votes(rows[i]).is_data)
    data = next(found, full[0] + 1)
    if is_first:
        return 0, data > 0
    # Names for half of the cells are what unquoted decimal commas leave.
    above = [i for i in range(data) if i in full or 2 * len(rows[i]) == body.width > 2]

    def fits(row: list[str]) -> bool:
        # R leaves out the name of its row names.
        spare = body.width - body.used_width + (not is_comment(row[0]))
        return 0 <= body.width - _extent(_uncommented(row, body)) <= spare or len(row) == body.width

    def merit(index: int) -> tuple[int, bool]:
        return len(set(rows[index][1:]) - {""}), not any(map(is_number, rows[index]))

    # One that does not fit is refused later, which is better than taking it for a title.
    fitting = [i for i in above if fits(rows[i])]
    candidates = fitting or [i for i in above[-1:] if not is_comment(rows[i][0])]
    if not candidates:
        return min(data, len(rows) - 1), False
    # Of the unbroken rows nearest to the data, the one with the most different names.
    breaks = [after for before, after in pairwise(candidates) if lines[before] + 1 < lines[after]]
    return max((i for i in candidates if i >= max(breaks, default=0)), key=merit), True


def _header(row: list[str], data: list[list[str]], body: _Body, place: str) -> list[str]:
    names = _uncommented(row, body)
    if len(names) >= body.used_width:
        return names
    # R writes no name for its row names, which differ, and count up if they are numbers.
    firsts = [row[0] for row in data]
    numbers = [read_number(cell) or 0.5 for cell in firsts if is_number(cell)]
    counts_up = numbers == sorted(numbers) and not any(number % 1 for number in numbers)
    if len(names) + 1 == body.used_width and len(set(firsts)) == len(firsts) and counts_up:
        return ["", *names]
    raise Refusal(
        f"The header on {place} has {len(names)} names, but the rows have {body.used_width} "
        "cells. Check the separator and the lines above the table, and quote cells that hold "
        "the separator.",
        "reading.separator",
    )


def _uncommented(row: list[str], body: _Body) -> list[str]:
    """NumPy writes its header as a comment."""
    if row[0] == "#" and len(row) > body.width:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _extent(row: Sequence[str]) -> int:
    return next((index + 1 for index in reversed(range(len(row))) if row[index]), 0)
