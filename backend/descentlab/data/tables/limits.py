"""The largest table that is read."""

from descentlab.spec.limits import MAX_ROWS
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import MAX_TABLE_COLUMNS

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 600_000_000  # a workbook's XML
MAX_CELLS = 100_000_000  # in the table, and again once its categories are one-hot
MAX_SHEET_CELLS = 25_000_000  # a sheet is held whole, empty cells and all
MAX_CATEGORIES = 1_000


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refusal(
            f"The file is over the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "Use a sample of its rows, or fewer columns."
        )


def check_shape(rows: int, columns: int, cells: int = 0, most_cells: int = MAX_CELLS) -> None:
    for count, limit, unit in (
        (columns, MAX_TABLE_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (cells or rows * columns, most_cells, "cells"),
    ):
        if count > limit:
            raise Refusal(f"The table is over the limit of {limit:,} {unit}. Use a part of it.")
