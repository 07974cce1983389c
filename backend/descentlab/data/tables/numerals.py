"""Numbers as people write them: either decimal mark, grouped thousands, a unit."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from math import isnan, nan

import numpy as np

from descentlab.data.samples import Array
from descentlab.data.tables.text import GAPS, JOINT
from descentlab.spec.data import DecimalMark
from descentlab.spec.limits import MAX_MAGNITUDE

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
