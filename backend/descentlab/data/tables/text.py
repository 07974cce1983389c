"""Cells as text, before their column has a type."""

import unicodedata
from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import compress
from typing import NamedTuple

from descentlab.data.tables.table import Format
from descentlab.spec.data import ColumnType, Reading

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
GAPS = frozenset(
    ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", *_SPREADSHEET_ERRORS)
)
# A column's cells are joined into one string, which takes a tenth of the memory of a list.
JOINT = "\0"
# Control characters, which would also act on a terminal, and zero-width spaces.
_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), *range(127, 160), 0x200B, 0xFEFF])


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class RawTable:
    """A table's cells, a column at a time."""

    format: Format
    names: list[str] | None  # None without a header
    columns: list[str]  # each one's cells, joined
    lines: Sequence[int]  # where each row is in the file
    reading: Reading
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    # What the file itself says of a column, by index. Only an empty cell is a gap in those.
    declared: dict[int, ColumnType] = field(default_factory=dict)

    def without(self, rows: Collection[int]) -> "RawTable":
        kept = [row not in rows for row in range(len(self.lines))]
        columns = [JOINT.join(compress(joined.split(JOINT), kept)) for joined in self.columns]
        return replace(self, columns=columns, lines=array("q", compress(self.lines, kept)))

    def place(self, row: int) -> str:
        return f"{line_word(self.format)} {self.lines[row]:,}"


def line_word(format: Format) -> str:
    return "line" if format in ("text", "arff") else "row"


def tidy(cell: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def is_comment(cell: str) -> bool:
    return cell.startswith("#") and cell.strip() not in GAPS


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def as_cell(value: object) -> str:
    """A value that has a type already, spelt so that it can be read in just one way."""
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        # 1.234 could be taken for a thousand and more; 1.2340 cannot.
        return text + "0" if text[-4:-3] == "." and text[-3:].isdecimal() else text
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).replace(JOINT, "")
