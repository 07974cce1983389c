"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import ZipFile, ZipInfo

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from descentlab.data.cells import Notation
from descentlab.data.samples import listed
from descentlab.data.tables.gather import gather
from descentlab.data.tables.raw import Cells, RawTable, Rows, as_cell
from descentlab.data.tables.table import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_shape
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

# The address of a cell that holds something: one that is only formatted closes itself.
_ADDRESS = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,10})["'][^<>/]*>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
_UNSAVED = re.compile(
    rb""" r=["'](\w+)["'](?![^<>]*t=["']str)[^<>]*>"""
    rb"""\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:<v ?/>|<v></v>)?\s*</c>"""
)
_STYLED = re.compile(rb""" r=["']([A-Z]+)\d+["'][^<>]* s=["'](\d+)["'][^<>/]*>""")
CHUNK_BYTES = 1 << 20


def workbook_cells(path: Path, reading: Reading, expected: Collection[str]) -> RawTable:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return _sheet_cells(workbook, path, reading, expected)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ParseError,
        KeyError,
    ):
        raise Refusal(
            "The workbook is damaged or has a password. Save it again as xlsx or CSV."
        ) from None


def _sheet_cells(
    workbook: CalamineWorkbook, path: Path, reading: Reading, expected: Collection[str]
) -> RawTable:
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
    shares, left = _percent_columns(path, sheet.name), sheet.start[1] if sheet.start else 0
    with_numbers: set[int] = set()

    def declare(index: int, cells: Cells) -> Cells:
        # Beside columns of real numbers, whole numbers that are stored as text are labels.
        is_text = (
            with_numbers and index not in with_numbers and re.fullmatch(r"[\d\0]*", cells.joined)
        )
        notation = Notation(percent=left + index + 1 in shares)
        return cells._replace(declared="text" if is_text else None, notation=notation)

    try:
        rows = _rows(sheet, left, reading.decimal or ".", with_numbers) if sheet.height else ()
        raw = gather(rows, "xlsx", chosen, expected, declare)
    except Refusal as refusal:
        if not choice:
            raise
        raise Refusal(f"{choice} {refusal.message}", refusal.field or "reading.sheet") from None
    raw.sheets = names
    raw.notes[:0] = filter(None, [choice])
    return raw


def _rows(sheet: CalamineSheet, first_column: int, mark: str, with_numbers: set[int]) -> Rows:
    """A cell that is merged down several rows counts in each of them."""
    starting = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        starting[top].append((left - first_column, bottom))
    merged: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        cells = list(map(as_cell, row))
        for column, value in enumerate(row):
            if isinstance(value, float):
                with_numbers.add(column)
                cells[column] = cells[column].replace(".", mark)
        for column, (bottom, cell) in merged.items():
            if index <= bottom:
                cells[column] = cell
        for column, bottom in starting.get(index, ()):
            if 0 <= column < len(cells):
                merged[column] = bottom, cells[column]
        yield index + 1, cells


def _percent_columns(path: Path, name: str) -> set[int]:
    """The sheet's columns that show percentages. calamine gives neither formats nor formulas."""
    with ZipFile(path) as archive:

        def elements(part: str, query: str) -> list[dict[str, str]]:
            known = (
                part in archive.namelist() and archive.getinfo(part).file_size < 20 * CHUNK_BYTES
            )
            return (
                [e.attrib for e in fromstring(archive.read(part)).iterfind(query)] if known else []
            )

        own = elements("xl/styles.xml", "{*}numFmts/*")
        # A quoted or escaped % is only shown, and multiplies nothing.
        formats = {f["numFmtId"] for f in own if "%" in re.sub(r'".*?"|\\.', "", f["formatCode"])}
        styles = [s.get("numFmtId") for s in elements("xl/styles.xml", "{*}cellXfs/*")]
        shown = {b"%d" % at for at, style in enumerate(styles) if style in {"9", "10", *formats}}
        sheet = {s["name"]: s for s in elements("xl/workbook.xml", "{*}sheets/*")}[name]
        links = {link["Id"]: link["Target"] for link in elements("xl/_rels/workbook.xml.rels", "*")}
        target = "".join(links[value] for key, value in sheet.items() if key.endswith("}id"))
        columns: set[bytes] = set()
        for chunk in _chunks(archive, archive.getinfo("xl/" + target.removeprefix("/xl/")), b"c>"):
            if b"<f" in chunk and (unsaved := _UNSAVED.search(chunk)):
                raise Refusal(
                    f"The formula in {unsaved[1].decode()} has no saved value. Open the workbook "
                    "in a spreadsheet program and save it, which works the values out."
                )
            if shown:
                columns.update(at for at, style in _STYLED.findall(chunk) if style in shown)
    return set(map(_column_number, columns))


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
