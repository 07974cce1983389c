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
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    again, passed = lines_of(text), 0
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line:
                # Spaces after a closing quote are harmless within a line, but not across lines.
                spanned = islice(again, line - 1 - passed, reader.line_num - passed)
                list(csv.reader(spanned, reader.dialect, strict=True))
                passed = reader.line_num
                if separator == " " or _swallows_rows(cells, separator):
                    raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Refusal(
            f'Line {line:,} has a quotation mark (") that is not closed in its row, or a cell of '
            f'over {csv.field_size_limit():,} characters. Close it; inside quotes, write it as "".'
        ) from None


def _swallows_rows(cells: list[str], separator: Separator) -> bool:
    """Two stray quotes in one column, such as ditto marks, pass for a cell with line breaks."""
    per_row = len(cells) - 1
    for index, cell in enumerate(cells):
        counts = [line.count(separator) for line in cell.split("\n")]
        like_rows = counts == [per_row - index, *[per_row] * (len(counts) - 2), index]
        if like_rows and (len(counts) > 3 or cell.startswith((separator, "\n"))):
            return per_row > 0
    return False


def _find_separator(text: bytes, skipped: int) -> Separator:
    start = text[:SNIFFED_BYTES]
    splits = {separator: _even_rows(start, separator, skipped) for separator in SEPARATORS}

    def merit(separator: Separator) -> tuple[float, bool]:
        agreement, rows = splits[separator]
        return agreement, any(is_number(cell) for row in rows[-5:] for cell in row[:50])

    best = max(SEPARATORS, key=merit)
    agreement, rows = splits[best]
    spaced, spaced_rows = _even_rows(start, " ", skipped)
    if agreement < LEAST_AGREEMENT:
        return " " if spaced > agreement else best if agreement else ","
    # Columns that are lined up with spaces may have a tab or a decimal comma in every row.
    row = rows[len(rows) // 2]
    # Beside a tab, a few uneven rows are to be refused, not to turn the others into text.
    enough = 0.8 * agreement if best == "\t" else agreement
    if spaced < enough or not any(map(_holds_several_numbers, row)):
        return best
    spaced_row = spaced_rows[len(spaced_rows) // 2]
    if any(best in cell and not is_number(cell) for cell in spaced_row):
        return best
    return " " if _share_of_numbers(spaced_row) > _share_of_numbers(row) else best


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
