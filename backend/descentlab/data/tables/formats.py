"""Tell a file's format from its contents, and read its cells: delimited text and ARFF."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import arff

from descentlab.data.tables.gather import HEAD_ROWS, gather, joined_columns
from descentlab.data.tables.table import check_file_size, check_shape
from descentlab.data.tables.text import RawTable, as_cell, is_blank, is_date, is_number, quoted
from descentlab.data.tables.workbook import workbook_cells
from descentlab.spec.data import ColumnType, Reading, Separator
from descentlab.spec.refusal import Refusal

_OTHER_FORMATS = {
    "an old Excel workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "compressed": rb"\x1f\x8b|BZh\d|\xfd7zXZ",
    "JSON": rb"""\s*(\[\s*)?(\{\s*"|\[\s*["\d])""",
    "a web page or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
    "a PDF": rb"%PDF-",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
# Rarest in ordinary text first, which settles a tie: 1,5;2,5 is two cells.
SEPARATORS: tuple[Separator, ...] = ("\t", ";", "|", ",")
SNIFFED_BYTES = 2_000_000
LEAST_AGREEMENT = 0.5
_ARFF_START = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
# liac-arff knows no dates, and would cut 2.5 to 2 in an `integer` column.
_RETYPED = re.compile(r"(@attribute (?:'.*?'|\".*?\"|\S+)\s+)(?:(date)\b.*|integer\s*)$", re.I)
_TYPES: dict[str, ColumnType] = {"NUMERIC": "number", "REAL": "number"}


def check_file(path: Path) -> bytes:
    """The file's first bytes, if it can be read and is not too large."""
    try:
        check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(1000)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def read_cells(path: Path, reading: Reading) -> RawTable:
    start = check_file(path)
    if not start:
        raise Refusal("The file is empty. Export the table again, and check that it has rows.")
    if start.startswith(b"PK\x03\x04"):
        return workbook_cells(path, reading)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise _not_a_table(name)
    text, encoding = _as_utf8(path)
    raw = _arff_cells(text, reading) if _ARFF_START.match(text) else _delimited_cells(text, reading)
    if not encoding.startswith("utf"):
        raw.notes.append(f"Read as {encoding}. If letters look wrong, save the file as UTF-8.")
    return raw


def _as_utf8(path: Path) -> tuple[bytes, str]:
    from bs4.dammit import UnicodeDammit  # slow to import, and most jobs read no file

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if 20 * len(_CONTROL.findall(text[:2000])) > len(text[:2000]):
        raise _not_a_table("not text, or is UTF-16 without a byte order mark")
    return text.replace("\0", "").encode(), decoded.original_encoding or "utf-8"


def _not_a_table(kind: str) -> Refusal:
    return Refusal(f"The file is {kind}. Give the table as CSV, TSV, plain text, ARFF or xlsx.")


def _delimited_cells(text: bytes, reading: Reading) -> RawTable:
    """`text` is UTF-8."""
    separator = reading.separator or _find_separator(text, reading.skip_rows or 0)
    reading = reading.model_copy(update={"separator": separator})
    return gather(_rows(text, separator), "text", reading)


def _lines(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", errors="ignore", newline=None)


def _rows(text: bytes, separator: Separator) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = _lines(text)
    if separator == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    again, passed = _lines(text), 0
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


def _arff_cells(text: bytes, reading: Reading) -> RawTable:
    number, line = 0, ""

    def lines() -> Iterator[str]:
        nonlocal number, line
        for raw in _lines(text):
            number, line = number + 1, raw.strip()
            yield _declaration(line) if line.startswith("@") else line

    try:
        table = arff.load(lines(), return_type=arff.DENSE_GEN)
        names, kinds = zip(*table["attributes"], strict=True)
        check_shape(1, len(names))
        rows = ((number, list(map(as_cell, row))) for row in table["data"])
        columns, places = joined_columns(rows, len(names))
    except Refusal:
        raise
    except (arff.ArffException, ValueError, IndexError):
        raise Refusal(
            f"Line {number:,} ({quoted(line)}) is not valid ARFF, or does not fit the declared "
            "attributes. Mend it, or save the table as CSV."
        ) from None
    declared: dict[int, ColumnType] = {
        index: "category" if isinstance(kind, list) else _TYPES[kind]
        for index, kind in enumerate(kinds)
        if kind != "STRING"
    }
    found = Reading(header=True, types=reading.types)
    return RawTable("arff", list(names), columns, places, found, declared=declared)


def _declaration(line: str) -> str:
    spaced = " ".join(line.split(maxsplit=1))
    return _RETYPED.sub(lambda match: match[1] + ("string" if match[2] else "numeric"), spaced)
