"""Refuse a workbook that is small as a file and huge once read, before calamine holds it whole."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np

from descentlab.data.tables.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_shape
from descentlab.spec.refusal import Refusal

# The address of a cell that holds something: one that is only formatted closes itself.
_ADDRESS = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,10})["'][^<>/]*>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
CHUNK_BYTES = 1 << 20


def check_workbook_size(path: Path) -> None:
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
