"""A table once it has been read: typed columns, what to know about them, and their limits."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from descentlab.data.cells import Notation
from descentlab.data.samples import Array, Column, Label
from descentlab.spec.base import MAX_ROWS, Spec
from descentlab.spec.data import MAX_TABLE_COLUMNS, ColumnType, Reading, Task
from descentlab.spec.refusal import Refusal

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 600_000_000  # a workbook's XML
MAX_CELLS = 100_000_000  # in the table, and again once its categories are one-hot
MAX_SHEET_CELLS = 25_000_000  # a sheet is held whole, empty cells and all
MAX_CATEGORIES = 1_000
SET_TO_TEXT = "set to text"  # such a column is left out even where it is named as an input
Format = Literal["text", "arff", "xlsx", "columns"]
Setting = Literal["types", "day_first", "ignore_case"]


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


class ColumnInfo(Spec):
    """What one column holds."""

    name: str
    type: ColumnType
    missing: int = Field(description="How many of its cells are gaps.")
    distinct: int
    mean: float | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = Field(None, description="What its numbers are written with, such as $.")
    gap_number: float | None = Field(None, description="A number that marks a gap, like -999.")
    notation: Notation | None = Field(None, description="How its cells are written.")
    categories: list[Label] | None = Field(None, description="Sorted; absent if there are many.")
    histogram: list[int] = Field(
        [], description="Rows in each category, or in equal bins from `min` to `max`."
    )
    task: Task | None = Field(None, description="Its default task as a target, if it can be one.")
    left_out: str | None = Field(None, description="Why it is not an input by default.")
    doubt: str | None = Field(None, description="What must be settled before it can be used.")
    groups: bool = Field(False, description="Whether it is an identifier that rows share.")
    settled_by: Setting | None = Field(None, description="The field of `reading` that settles it.")

    def as_input(self) -> Column:
        return Column(self.name, self.categories, self.unit, self.gap_number, self.notation)


class TableInfo(Spec):
    """What a table holds, and how it was read."""

    format: Format
    rows: int
    columns: list[ColumnInfo]
    rows_with_missing: int
    target: str | None = Field(description="The likeliest column to predict.")
    reading: Reading = Field(description="The settings it was read with, given or worked out.")
    given: Reading = Field(description="The settings that were given.")
    part_column: str | None = Field(None, description="Says which file each row came from.")
    sheets: list[str]
    notes: list[str]
    preview: list[list[str | None]] = Field(description="The first rows, with null for a gap.")


@dataclass(frozen=True, eq=False)
class Table:
    info: TableInfo
    # For each column, float64 with NaN for a gap: its numbers, its dates as days since 1970,
    # or indices into its categories. In text too, equal cells have equal values.
    values: list[Array]
