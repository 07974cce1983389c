"""Cells as text, and numbers as people write them: either decimal mark, thousands, a unit."""

import re
import unicodedata
from array import array
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from itertools import compress
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from descentlab.data.samples import Array
from descentlab.data.tables.table import Format
from descentlab.spec.base import MAX_MAGNITUDE
from descentlab.spec.data import ColumnType, DecimalMark, Reading

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
GAPS = frozenset(
    ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", *_SPREADSHEET_ERRORS)
)
# A column's cells are joined into one string, which takes a tenth of the memory of a list.
JOINT = "\0"
# Control characters, which would also act on a terminal, and zero-width spaces.
_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), *range(127, 160), 0x200B, 0xFEFF])
# Among words, these may be categories. Among numbers they are gaps.
_GAP_WORDS = ("na", "n/a", "n.a.", "nan", "null", "none", "missing", "unknown")
NUMBER_GAPS = GAPS.union(
    ("-", "--", "–", "—", ".", "..", ",", ",,"),
    (spell(word) for word in _GAP_WORDS for spell in (str.lower, str.upper, str.capitalize)),
)
_AS_NAN = dict.fromkeys(NUMBER_GAPS, "nan")
_CURRENCY = r"(?:[A-Z]{1,2})?\$|[¢-¥₠-₿]|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR"
_UNIT = re.compile(
    rf"^[-+(]?({_CURRENCY})|\d\s?({_CURRENCY}|%|°[CF]?|[kmc]?m|[km]?g|ml|lbs?|m?s|[MG]B)\)?$"
    r"|\d\s([^\W\d_][^\s\d]{0,9})$"
)
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[-/ ][A-Z]{3,9}[-/ ]\d{2,4}|[A-Z]{3,9} \d\d?, \d{4})"
    r"([ T]\d.*)?|\d\d?:\d\d(:[\d.]+)?|[12]\d{3}-[01]\d|\d{8}T[\d:]+Z?"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]\d\d(\d\d)?",
    re.IGNORECASE,
)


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


def _numeral(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?P<by>[{grouping} '’])(?:\d\d(?P=by))*\d{{3}}(?:(?P=by)\d{{3}})*"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


def _misplaced(by: str) -> re.Pattern[str]:
    """Finds the mark `by` wherever it does not part thousands."""
    behind = [r"\D", r"\d{4}"]
    for digits in range(3):
        behind += [rf"[^\d{by}]0\d{{{digits}}}", rf"[^\d{by}{JOINT}\s(+\-]\d{{{digits + 1}}}"]
    after = "|".join(f"(?<={before}[{by}])" for before in behind)
    return re.compile(rf"[{by}](?:(?!\d{{3}}(?!\d))|{after})")


_MISPLACED = {mark: _misplaced(mark) for mark in ".,"}
_NUMERALS: dict[DecimalMark, re.Pattern[str]] = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


def read_number(cell: str, mark: DecimalMark = ".") -> float | None:
    """NaN for a gap, and None for what is no number. `mark` decides only forms like 1,234."""
    text = cell.strip()
    if not text.isascii():
        # Normalising would make 121 of 12¹.
        if any(unicodedata.category(character) == "No" for character in text):
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if text in NUMBER_GAPS:
        return nan
    if text.startswith(("- ", "+ ")):
        text = text[0] + text[1:].lstrip()
    elif text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    for tried in (mark, _OTHER[mark]):
        if match := _NUMERALS[tried].fullmatch(text):
            number = float(text.replace(match["by"] or " ", "").replace(",", "."))
            return number if abs(number) <= MAX_MAGNITUDE else None
    return None


@lru_cache(maxsize=1 << 10)
def is_number(cell: str) -> bool:
    number = read_number(without_unit(cell, unit_of(cell)))
    return number is not None and not isnan(number)


def is_ambiguous(cell: str) -> bool:
    """Whether a comma in it could be either a decimal mark or a thousands separator."""
    return "," in cell and read_number(cell, ".") != read_number(cell, ",")


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def unit_of(cell: str) -> str:
    match = _UNIT.search(cell)
    return "".join(match.groups("")) if match else ""


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def without_unit(joined: str, unit: str) -> str:
    if not unit:
        return joined
    if unit.isalpha() and not is_currency(unit):
        # The m of 5 m, but not those of 5 mm.
        return re.sub(rf"(?<=\d)\s?{unit}(?!\w)", "", joined)
    return joined.replace(unit, "")


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Array  # NaN for gaps and strays
    strays: Array  # the rows whose cells are no numbers


def read_numbers(joined: str, mark: DecimalMark) -> Numbers:
    """`read_number` on a column, which NumPy or `float` does many times as fast where it can."""
    if "_" in joined or _MISPLACED[_OTHER[mark]].search(JOINT + joined):
        values = _each(joined.split(JOINT), mark)
    else:
        values = _plain_numbers(joined.replace(_OTHER[mark], "").replace(",", "."))
    strays = np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)
    values[strays] = nan
    return Numbers(values, strays)


def _plain_numbers(joined: str) -> Array:
    if JOINT in joined:
        with suppress(ValueError):
            return np.loadtxt([joined], delimiter=JOINT, comments=None)
    cells = joined.split(JOINT)
    try:
        return np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), float, len(cells))
    except ValueError:
        return _each(cells, ".")


def _each(cells: list[str], mark: DecimalMark) -> Array:
    """Infinite for a cell that is no number."""

    @lru_cache(maxsize=1 << 16)
    def number_in(cell: str) -> float:
        if mark == "." and "_" not in cell:
            try:
                return float(cell)
            except ValueError:
                pass
        number = read_number(cell, mark)
        return np.inf if number is None else number

    return np.fromiter(map(number_in, cells), float, len(cells))
