"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from descentlab.data.samples import listed
from descentlab.data.tables.gather import Rows, gather
from descentlab.data.tables.table import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_shape
from descentlab.data.tables.text import RawTable, as_cell
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

# The address of a cell that holds something: one that is only formatted closes itself.
_ADDRESS = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,10})["'][^<>/]*>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
CHUNK_BYTES = 1 << 20


def workbook_cells(path: Path, reading: Reading) -> RawTable:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return _sheet_cells(workbook, reading)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise Refusal(
            "The workbook is damaged or has a password. Save it again as xlsx or CSV."
        ) from None


def _sheet_cells(workbook: CalamineWorkbook, reading: Reading) -> RawTable:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names or reading.sheet not in (None, *names):
        raise Refusal(f"The workbook's sheets are {listed(names) or 'missing'}.", "reading.sheet")
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [reading.sheet] if reading.sheet is not None else visible or names
    loaded = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in candidates]
    # A sheet of remarks can be long, but has one column.
    sheet = max(loaded, key=lambda sheet: (sheet.width > 1, sheet.height * sheet.width))
    others = [other.name for other in loaded if other is not sheet and other.height]
    choice = f"Read the largest sheet, {sheet.name!r}, and not {listed(others)}." if others else ""
    chosen = reading.model_copy(update={"sheet": sheet.name, "separator": None})
    try:
        raw = gather(_rows(sheet) if sheet.height else (), "xlsx", chosen)
    except Refusal as refusal:
        if not choice:
            raise
        raise Refusal(f"{choice} {refusal.message}", refusal.field or "reading.sheet") from None
    raw.sheets = names
    raw.notes[:0] = filter(None, [choice])
    return raw


def _rows(sheet: CalamineSheet) -> Rows:
    """A cell that is merged down several rows counts in each of them."""
    first_column = sheet.start[1] if sheet.start else 0
    starting = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        starting[top].append((left - first_column, bottom))
    merged: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        cells = list(map(as_cell, row))
        for column, (bottom, cell) in merged.items():
            if index <= bottom:
                cells[column] = cell
        for column, bottom in starting.get(index, ()):
            if 0 <= column < len(cells):
                merged[column] = bottom, cells[column]
        yield index + 1, cells


def _check_size(path: Path) -> None:
    with ZipFile(path) as archive:
        parts = archive.infolist()
        if "xl/workbook.xml" not in (part.filename.lower() for part in parts):
            raise Refusal(
                "This is an archive or a kind of workbook other than xlsx. Unpack it, or save "
                "the table as xlsx or CSV."
            )
        size = _checked(sum(part.file_size for part in parts))
        lengths = np.array([*_shared_lengths(archive), 0])
        earlier = 0
        for part in parts:
            rows = columns = filled = 0
            for chunk in _chunks(archive, part, b"c>"):
                # A sheet is held from its first cell to its farthest, empty cells and all.
                if addresses := _ADDRESS.findall(chunk):
                    letters, digits = map(set, zip(*addresses, strict=True))
                    rows = max(rows, *map(int, digits))
                    columns = max(columns, *map(_column_number, letters))
                # Addresses are optional.
                filled += chunk.count(b"</c>")
                check_shape(rows, columns, earlier + max(rows * columns, filled), MAX_SHEET_CELLS)
                # Text is stored once, and copied to each cell that has it.
                shared = np.fromiter(map(int, _SHARED_TEXT.findall(chunk)), np.int64)
                size = _checked(size + int(lengths.take(shared, mode="clip").sum()))
            earlier += max(rows * columns, filled)


def _checked(size: int) -> int:
    if size > MAX_UNPACKED_BYTES:
        raise Refusal(
            f"The workbook unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
            "Save the sheet as CSV, or use a part of it."
        )
    return size


def _shared_lengths(archive: ZipFile) -> Iterator[int]:
    for part in archive.infolist():
        if part.filename.lower() == "xl/sharedstrings.xml":
            for chunk in _chunks(archive, part, b"</si>"):
                yield from map(len, chunk.split(b"</si>")[:-1])


def _chunks(archive: ZipFile, part: ZipInfo, end: bytes) -> Iterator[bytes]:
    """Cut after `end`. Reading it all also fails a part that is longer than it claims."""
    with archive.open(part) as xml:
        rest = b""
        while chunk := xml.read(CHUNK_BYTES):
            whole, found, rest = (rest[-CHUNK_BYTES:] + chunk).rpartition(end)
            yield whole + found


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1][:8]))
