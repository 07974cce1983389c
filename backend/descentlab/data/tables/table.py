"""A table once it has been read: typed columns, and what the user should know about them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from descentlab.data.samples import Array, Label
from descentlab.spec.base import Spec
from descentlab.spec.split import Task
from descentlab.spec.stored import ColumnType, Reading

Format = Literal["text", "arff", "xlsx", "columns"]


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
    categories: list[Label] | None = Field(None, description="Sorted; absent if there are many.")
    histogram: list[int] = Field(
        [], description="Rows in each category, or in equal bins from `min` to `max`."
    )
    task: Task | None = Field(None, description="Its default task as a target, if it can be one.")
    left_out: str | None = Field(None, description="Why it is not an input by default.")
    doubt: str | None = Field(None, description="What must be settled before it can be used.")


class TableInfo(Spec):
    """What a table holds, and how it was read."""

    format: Format
    rows: int
    columns: list[ColumnInfo]
    rows_with_missing: int
    target: str | None = Field(description="The likeliest column to predict.")
    reading: Reading = Field(description="The settings it was read with, given or worked out.")
    given: Reading = Field(description="The settings that were given.")
    sheets: list[str]
    notes: list[str]
    preview: list[list[str | None]] = Field(description="The first rows, with null for a gap.")


@dataclass(frozen=True, eq=False)
class Table:
    info: TableInfo
    # For each column, float64 with NaN for a gap: its numbers, or indices into its categories.
    values: list[Array]
