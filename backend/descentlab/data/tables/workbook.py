"""Excel workbooks."""

import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from descentlab.data.samples import listed
from descentlab.data.tables.cells import Grid, as_cell
from descentlab.data.tables.gather import Rows, gather
from descentlab.data.tables.workbook_size import check_workbook_size
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import Reading


def workbook_grid(path: Path, reading: Reading) -> Grid:
    try:
        check_workbook_size(path)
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
    loaded = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in candidates]
    # A sheet of remarks can be long, but has one column.
    sheet = max(loaded, key=lambda sheet: (sheet.width > 1, sheet.height * sheet.width))
    others = [other.name for other in loaded if other is not sheet and other.height]
    choice = f"Read the largest sheet, {sheet.name!r}, and not {listed(others)}." if others else ""
    chosen = reading.model_copy(update={"sheet": sheet.name, "separator": None})
    try:
        grid = gather(_rows(sheet) if sheet.height else (), "xlsx", chosen)
    except Refusal as refusal:
        if not choice:
            raise
        raise Refusal(f"{choice} {refusal.message}", refusal.field or "reading.sheet") from None
    grid.sheets = names
    grid.notes[:0] = filter(None, [choice])
    return grid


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
