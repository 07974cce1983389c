"""A table's cells before they have types, and quick judgements of a cell."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from math import isnan
from typing import NamedTuple

import numpy as np

from descentlab.data import cells
from descentlab.data.cells import CURRENCY, NUMBER_GAPS, OTHER_MARK, Notation, read_number
from descentlab.data.samples import Array
from descentlab.data.tables.table import Format
from descentlab.spec.base import MAX_MAGNITUDE
from descentlab.spec.data import MAX_NAME_LENGTH, ColumnType, DecimalMark, Reading

# A column's cells are joined into one string, which takes a tenth of the memory of a list.
JOINT = "\0"
UNITS = rf"{CURRENCY}|%|°[CF]?|[kmc]?m|[km]?g|ml|lbs?|m?s|[MG]B"
_UNIT = re.compile(rf"^[-+(]?({CURRENCY})|\d\s?({UNITS})\)?$|\d\s([^\W\d_][^\s\d]{{0,9}})$")
_AS_NAN = dict.fromkeys(NUMBER_GAPS, "nan")

Rows = Iterable[tuple[int, list[str]]]  # each with its line


class Cells(NamedTuple):
    heading: str | None  # its name as the file has it, if there is a header
    joined: str
    declared: ColumnType | None = None  # by the file; `text` is words, which may be categories
    notation: Notation = Notation()  # as far as the file declares it


@dataclass
class RawTable:
    format: Format
    columns: dict[str, Cells]
    lines: Sequence[int]  # where each row is in its file
    reading: Reading
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    parts: dict[int, str] = field(default_factory=dict)  # the first row of each further file

    def place(self, row: int) -> str:
        part = ["", *(f" of the {name} file" for top, name in self.parts.items() if top <= row)]
        return f"{line_word(self.format)} {self.lines[row]:,}{part[-1]}"


def line_word(format: Format) -> str:
    return "line" if format in ("text", "arff") else "row"


def unique_names(given: Iterable[str | None]) -> list[str]:
    headings = [cells.tidy(heading or "")[: MAX_NAME_LENGTH - 20] for heading in given]
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = heading or f"column_{number}"
        while name in names or (name != heading and name in headings):
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def as_cell(value: object) -> str:
    """A value that has a type already, spelt so that it can be read in just one way."""
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0")
        # 1.234 could be taken for a thousand and more; 1.2340 cannot.
        return text + "0" if text[-4:-3] == "." and text[-3:].isdecimal() else text
    return "" if value is None else str(value).replace(JOINT, "")


def is_blank(row: Sequence[str]) -> bool:
    return not any(map(str.strip, row))


@lru_cache(maxsize=1 << 10)
def is_number(cell: str) -> bool:
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return True
    numeral = cells.without_unit(cell, unit_of(cell))
    numbers = (read_number(numeral, mark) for mark in OTHER_MARK)
    return any(number is not None and not isnan(number) for number in numbers)


def is_reading(cell: str) -> bool:
    """A number, or one with something added, such as <0.1 or 3+."""
    return is_number(cell) or is_number(cell.strip("<>≤≥~()+-*"))


def is_date(cell: str) -> bool:
    found = cells.read_date(cell, True), cells.read_date(cell, False)
    return found != (None, None) and cell not in NUMBER_GAPS


def unit_of(cell: str) -> str:
    match = _UNIT.search(cell)
    return "".join(match.groups("")) if match else ""


def _misplaced(by: str) -> re.Pattern[str]:
    """Finds the mark `by` wherever it does not part thousands."""
    behind = [r"\D", r"\d{4}"]
    for digits in range(3):
        behind += [rf"[^\d{by}]0\d{{{digits}}}", rf"[^\d{by}{JOINT}\s(+\-]\d{{{digits + 1}}}"]
    after = "|".join(f"(?<={before}[{by}])" for before in behind)
    return re.compile(rf"[{by}](?:(?!\d{{3}}(?!\d))|{after})")


_MISPLACED = {mark: _misplaced(mark) for mark in ".,"}


def read_numbers(joined: str, mark: DecimalMark) -> Array:
    """`read_number` on a column, and many times as fast. A cell that is no number is infinite."""
    if "_" not in joined and not _MISPLACED[OTHER_MARK[mark]].search(JOINT + joined):
        with suppress(ValueError):
            values = _plain_numbers(joined.replace(OTHER_MARK[mark], "").replace(",", "."))
            values[np.abs(values) > MAX_MAGNITUDE] = np.inf
            return values

    @lru_cache(maxsize=1 << 16)
    def number_in(cell: str) -> float:
        number = read_number(cell, mark)
        return np.inf if number is None else number

    return np.fromiter(map(number_in, joined.split(JOINT)), float)


def _plain_numbers(joined: str) -> Array:
    if JOINT in joined:
        with suppress(ValueError):
            return np.loadtxt([joined], delimiter=JOINT, comments=None)
    texts = joined.split(JOINT)
    return np.fromiter(map(float, map(_AS_NAN.get, texts, texts)), float, len(texts))
