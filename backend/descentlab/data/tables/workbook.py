"""Excel workbooks."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from descentlab.data.samples import listed
from descentlab.data.tables.cells import Grid, as_cell
from descentlab.data.tables.gather import gather
from descentlab.data.tables.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_shape
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading

# The address of a cell that holds something: one that is only formatted closes itself.
_ADDRESS = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,10})["'][^<>/]*>""")
CHUNK_BYTES = 1 << 20


def workbook_grid(path: Path, reading: Reading) -> Grid:
    try:
        _check_unpacked_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return _sheet_grid(workbook, reading)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise Refusal(
            "The workbook is damaged or has a password. Save it again as xlsx or CSV."
        ) from None


def _sheet_grid(workbook: CalamineWorkbook, reading: Reading) -> Grid:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names or reading.sheet not in (None, *names):
        raise Refusal(f"The workbook's sheets are {listed(names) or 'missing'}.", "reading.sheet")
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [reading.sheet] if reading.sheet is not None else visible or names
    loaded = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates]
    sheet = max(loaded, key=lambda sheet: sheet.height * sheet.width)
    rows = enumerate((list(map(as_cell, row)) for row in sheet.iter_rows()), 1)
    chosen = reading.model_copy(update={"sheet": sheet.name, "separator": None})
    grid = gather(rows if sheet.height else (), "xlsx", chosen)
    grid.sheets = names
    if others := [other.name for other in loaded if other is not sheet and other.height]:
        grid.notes.insert(0, f"Read the largest sheet, {sheet.name!r}, and not {listed(others)}.")
    return grid


def _check_unpacked_size(path: Path) -> None:
    """Before calamine sees it: that holds a sheet whole, from its first cell to its farthest."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if "xl/workbook.xml" not in (part.filename.lower() for part in parts):
            raise Refusal(
                "This is an archive or a kind of workbook other than xlsx. Unpack it, or save "
                "the table as xlsx or CSV."
            )
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise Refusal(
                f"The workbook unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
                "Save the sheet as CSV, or use a part of it."
            )
        cells = 0
        for part in parts:
            # Reading to the end also fails a part that is longer than it claims.
            with archive.open(part) as contents:
                rows, columns = _reach(contents)
            check_shape(rows, columns, MAX_SHEET_CELLS - cells)
            cells += rows * columns


def _reach(xml: IO[bytes]) -> tuple[int, int]:
    rows = columns = 0
    unfinished = b""
    while chunk := xml.read(CHUNK_BYTES):
        if addresses := _ADDRESS.findall(unfinished + chunk):
            letters, digits = map(set, zip(*addresses, strict=True))
            rows = max(rows, *map(int, digits))
            columns = max(columns, *map(_column_number, letters))
            check_shape(rows, columns, MAX_SHEET_CELLS)
        unfinished = chunk[-1000:]
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1][:8]))
