"""Text whose cells are parted by commas, semicolons, tabs, bars or white space."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from descentlab.data.tables.cells import Grid, is_blank
from descentlab.data.tables.gather import HEAD_ROWS, gather
from descentlab.data.tables.numerals import is_date, is_number
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading, Separator

# Rarest in ordinary text first, which settles a tie: 1,5;2,5 is two cells.
SEPARATORS: tuple[Separator, ...] = ("\t", ";", "|", ",")
SNIFFED_BYTES = 2_000_000
LEAST_AGREEMENT = 0.5


def delimited_grid(text: bytes, reading: Reading) -> Grid:
    """`text` is UTF-8."""
    separator = reading.separator or _find_separator(text, reading.skip_rows or 0)
    reading = reading.model_copy(update={"separator": separator})
    return gather(_rows(text, separator), "text", reading)


def lines_of(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", errors="ignore", newline=None)


def _rows(text: bytes, separator: Separator) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = lines_of(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Refusal(
            f'Line {line:,} has a quotation mark (") that is not closed in its row, or a cell of '
            f'over {csv.field_size_limit():,} characters. Close it; inside quotes, write it as "".'
        ) from None


def _swallows_rows(cells: list[str], separator: Separator) -> bool:
    """A cell may hold line breaks, but not lines that are all rows of the table."""
    for cell in cells:
        inner = [line for line in cell.split("\n")[1:] if line.strip()]
        rows = sum(line.count(separator) >= len(cells) - 1 for line in inner)
        # One line with a comma in it is ordinary text, unless the quote ran to the file's end.
        telling = len(cells) > 3 or len(inner) > 2 or cell.endswith("\n")
        if inner and rows == len(inner) and telling:
            return True
    return False


def _find_separator(text: bytes, skipped: int) -> Separator:
    start = text[:SNIFFED_BYTES]
    splits = {separator: _even_rows(start, separator, skipped) for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: splits[separator][0])
    agreement, rows = splits[best]
    spaced, spaced_rows = _even_rows(start, " ", skipped)
    if agreement < LEAST_AGREEMENT:
        return " " if spaced > agreement else best
    # Columns that are lined up with spaces may have a tab or a decimal comma in every row.
    row = rows[len(rows) // 2]
    lumpy = spaced >= 0.8 * agreement and any(map(_holds_several_numbers, row))
    spaced_row = spaced_rows[len(spaced_rows) // 2] if lumpy else []
    return " " if lumpy and _share_of_numbers(spaced_row) > _share_of_numbers(row) else best


def _even_rows(text: bytes, separator: Separator, skipped: int) -> tuple[float, list[list[str]]]:
    """The first rows that split into the commonest number of cells, and their share."""
    rows: list[list[str]] = []
    with suppress(Refusal):
        for line, cells in islice(_rows(text, separator), skipped + HEAD_ROWS):
            if line > skipped and not is_blank(cells) and not cells[0].startswith("# "):
                rows.append(cells)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    even = [row for width, _ in widths.most_common(1) for row in rows if len(row) == width]
    return len(even) / max(len(rows), 1), even


def _holds_several_numbers(cell: str) -> bool:
    return sum(map(is_number, cell.split())) > 1 and not is_date(cell.strip())


def _share_of_numbers(row: list[str]) -> float:
    return sum(is_number(cell) and " " not in cell.strip() for cell in row) / len(row)
