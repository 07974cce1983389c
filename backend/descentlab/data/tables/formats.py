"""Tell a file's format from its contents, and split delimited text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from descentlab.data.tables.arff import ARFF_START, arff_cells
from descentlab.data.tables.gather import HEAD_ROWS, gather
from descentlab.data.tables.layout import names_found
from descentlab.data.tables.raw import RawTable, is_blank, is_date, is_number
from descentlab.data.tables.table import check_file_size
from descentlab.data.tables.workbook import workbook_cells
from descentlab.spec.data import Reading, Separator
from descentlab.spec.refusal import Refusal

_OTHER_FORMATS = {
    "an old Excel workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "compressed": rb"\x1f\x8b|BZh\d|\xfd7zXZ",
    "JSON": rb"""\s*(\[\s*)?(\{\s*"|\[\s*["\d])""",
    "a web page or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
    "a PDF": rb"%PDF-",
    # Its pairs are no times of day, such as 9:30.
    "in the LIBSVM (svmlight) format": rb"(#.*\n)*(?![^:]*(:[0-5]\d(\s[^:]*|$))*$)"
    rb"[-+\d.,]+([ \t]+(\d+|qid):[-+\d.eE]+)+(\s|$)",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
# Rarest in ordinary text first, which settles a tie: 1,5;2,5 is two cells.
SEPARATORS: tuple[Separator, ...] = ("\t", ";", "|", ",")
SNIFFED_BYTES = 2_000_000
LEAST_AGREEMENT = 0.5


def check_file(path: Path) -> bytes:
    """The file's first bytes, if it can be read and is not too large."""
    try:
        check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(1000)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def read_cells(path: Path, reading: Reading, names: Collection[str] = ()) -> RawTable:
    """`names` are columns that the file is expected to have, which show where its header is."""
    start = check_file(path)
    if not start:
        raise Refusal("The file is empty. Export the table again, and check that it has rows.")
    if start.startswith(b"PK\x03\x04"):
        return workbook_cells(path, reading, names)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise _not_a_table(name)
    text, encoding = _as_utf8(path)
    if ARFF_START.match(text):
        raw = arff_cells(_lines(text), reading)
    else:
        raw = _delimited_cells(text, reading, names)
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


def _delimited_cells(text: bytes, reading: Reading, names: Collection[str]) -> RawTable:
    def parted_by(separator: Separator) -> RawTable:
        found = reading.model_copy(update={"separator": separator})
        return gather(_rows(text, separator), "text", found, names)

    try:
        return parted_by(reading.separator or _find_separator(text, reading.skip_rows or 0, names))
    except Refusal:
        # Tabs that line columns up are white space, if the rows then all come out even.
        if not reading.separator and b"\t\t" in text and not re.search(rb"\S +\S", text):
            with suppress(Refusal):
                return parted_by(" ")
        raise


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


def _find_separator(text: bytes, skipped: int, names: Collection[str]) -> Separator:
    splits = {mark: _first_rows(text, mark, skipped) for mark in (*SEPARATORS, " ")}

    def merit(separator: Separator) -> tuple[int, float, bool]:
        agreement, rows = _even_rows(splits[separator])
        named = max((names_found(row, names) for row in splits[separator]), default=0)
        return named, agreement, any(is_number(cell) for row in rows[-5:] for cell in row[:50])

    best = max(SEPARATORS, key=merit)
    agreement, rows = _even_rows(splits[best])
    spaced, spaced_rows = _even_rows(splits[" "])
    if headers := [row for row in splits[best] if names_found(row, names)]:
        return best if len(headers[0]) > 1 else ";"  # in a lone column, a comma is a decimal mark
    if agreement < LEAST_AGREEMENT:
        return " " if spaced > agreement else best if agreement else ","
    # Columns that are lined up with spaces may have a tab or a decimal comma in every row. Beside
    # a tab, a few uneven rows are to be refused, not to turn the others into text.
    several = any(_holds_several_numbers(cell) for row in rows[:20] for cell in row[:50])
    if not several or spaced < (0.8 if best == "\t" else 1) * agreement:
        return best
    if best == "\t":
        runs = (cell.strip() for cell in rows[-1] if _holds_several_numbers(cell))
        is_aligned = any(run.count(" ") > 1 for run in runs)  # unlike 555 1234
        is_aligned &= len(" ".join(rows[0]).split()) > len(rows[0])
        return " " if is_aligned or spaced > agreement else best
    return best if any(best in cell and not is_number(cell) for cell in spaced_rows[-1]) else " "


def _first_rows(text: bytes, separator: Separator, skipped: int) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(Refusal):
        for line, cells in islice(_rows(text[:SNIFFED_BYTES], separator), skipped + HEAD_ROWS):
            if line > skipped and not is_blank(cells) and not cells[0].startswith("# "):
                rows.append(cells)
    return rows


def _even_rows(rows: list[list[str]]) -> tuple[float, list[list[str]]]:
    """The rows that have the commonest number of cells, and their share."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    even = [row for width, _ in widths.most_common(1) for row in rows if len(row) == width]
    return len(even) / max(len(rows), 1), even


def _holds_several_numbers(cell: str) -> bool:
    return sum(map(is_number, cell.split())) > 1 and not is_number(cell) and not is_date(cell)
