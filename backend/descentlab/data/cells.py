"""One cell as people write it: a gap, a number with its marks and unit, or a date.

Tables and predictions both read cells here. The exported script copies this source, so it may use
only the standard library.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from math import isnan, nan

from descentlab.spec.base import MAX_MAGNITUDE
from descentlab.spec.data import DecimalMark

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
GAPS = frozenset(
    ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", *_SPREADSHEET_ERRORS)
)
# Among words, these may be categories. Among numbers they are gaps.
_GAP_WORDS = ("na", "n/a", "n.a.", "nan", "null", "missing", "unknown")
NUMBER_GAPS = GAPS.union(
    ("-", "--", "–", "—", ".", "..", ",", ",,", "NaT"),
    (spell(word) for word in _GAP_WORDS for spell in (str.lower, str.upper, str.capitalize)),
)
NONES = frozenset(("None", "none", "NONE"))  # among numbers, a gap or zero
# Control characters, which would also act on a terminal, and zero-width spaces.
_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), *range(127, 160), 0x200B, 0xFEFF])
CURRENCY = r"(?:[A-Z]{1,2})?\$|[¢-¥₠-₿]|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR"
OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


@dataclass(frozen=True)
class Notation:
    """How a column's cells were written, so that new ones are read in the same way."""

    decimal: DecimalMark | None = None
    strict: bool = False  # whether the user chose the point, which rules 1,5 out
    percent: bool = False  # whether 25% is 0.25, as in a spreadsheet
    dates: bool = False  # whether its numbers are days since 1970
    day_first: bool | None = None
    missing: list[str] | None = None  # the gap markers, if they are not the usual ones


def tidy(cell: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def _numerals(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?P<by>[{grouping} '’])(?:\d\d(?P=by))*\d{{3}}(?:(?P=by)\d{{3}})*"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_NUMERALS = {".": _numerals(".", ","), ",": _numerals(",", ".")}


def read_number(cell: str, mark: DecimalMark | None = None) -> float | None:
    """NaN for a gap, and None for what is no number. Without a mark, 1,234 is none either."""
    if mark is None:
        point, comma = read_number(cell, "."), read_number(cell, ",") if "," in cell else None
        return comma if point is None else point if comma is None or isnan(comma) else None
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
    elif text.startswith("(") and text.endswith(")") and ("." in text or "," in text):
        text = "-" + text[1:-1].strip()  # (7.00) is an accountant's, but (7) could be anything
    elif re.fullmatch(r"\d.*[.,]\d+-", text):
        text = "-" + text[:-1]  # and 2- could be a grade
    if not (match := _NUMERALS[mark].fullmatch(text)):
        return None
    number = float(text.replace(match["by"] or " ", "").replace(",", "."))
    return number if abs(number) <= MAX_MAGNITUDE else None


def gap_numbers(markers: Iterable[str] | None) -> list[float]:
    """Markers that are numbers match by value: -200 is also -200.0."""
    return [number for marker in markers or () if (number := read_number(marker)) is not None]


def without_unit(text: str, unit: str) -> str:
    if unit.isalpha() and not re.fullmatch(CURRENCY, unit):
        # The m of 5 m, but not those of 5 mm.
        return re.sub(rf"(?<=\d)\s?{unit}(?!\w)", "", text)
    return text.replace(unit, "") if unit else text


_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:|$)|[12]\d{7}(T|$)")
_CLOCK = re.compile(
    r"(?:^|,? |T)(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([AP]M)? ?"
    r"(?:Z|UTC|GMT|([-+]\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_DAYS = (
    r"(?P<y>[12]\d{3})(?P<by>[-/.])(?P<m>\d\d?|[a-z]{3,9})(?P=by)(?P<d>\d\d?)",
    r"(?P<y>[12]\d{3})-(?P<m>\d\d)",
    r"(?P<a>\d\d?)(?P<by>[-/.])(?P<b>\d\d?)(?P=by)(?P<y>[12]\d{3})",
    # With dashes, a year of two digits could come first; and 1.2.10 is a version.
    r"(?P<a>\d\d?)/(?P<b>\d\d?)/(?P<y>\d\d)",
    r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<y>\d\d)",
    r"(?:[a-z]{3,9},? )?(?P<d>\d\d?)\.?[-/ ]?(?P<m>[a-z]{3,9})\.?[-/ ]?(?P<y>(?:[12]\d)?\d\d)",
    r"(?:[a-z]{3,9},? )?(?P<m>[a-z]{3,9})\.?[- ](?:(?P<d>\d\d?),? )?(?P<y>[12]\d{3})",
)
_DAY_FORMS = [re.compile(form, re.IGNORECASE) for form in _DAYS]
_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(1)


def days(moment: date | time | timedelta) -> float:
    """Since 1970, in UTC if it has a zone. A time of day is a fraction of one."""
    if isinstance(moment, timedelta):
        return moment / _DAY
    if isinstance(moment, time):
        moment = datetime.combine(_EPOCH, moment)
    elif not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return (moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)) / _DAY


def read_date(cell: str, day_first: bool | None = None) -> float | None:
    """As `days`; NaN for a gap, and None for no date. Without an order, 1/2/2024 is none either."""
    text = cell.strip()
    if text in NUMBER_GAPS:
        return nan
    try:
        if _ISO.match(text) and not text.endswith(("M", "m", "C", "T")):
            return days(datetime.fromisoformat(text))
        if not (clock := _CLOCK.search(text)):
            return _day(text, day_first)
        hours, minutes, seconds, half, zone, zone_minutes = clock.groups("")
        hour = int(hours) % 12 + 12 * (half.upper() == "PM") if half else int(hours)
        ahead = int(zone or 0) * 60 + int(zone[:1] + (zone_minutes or "0"))
        since = timedelta(hours=hour, minutes=int(minutes) - ahead, seconds=float(seconds or 0))
        return (_day(text[: clock.start()], day_first) if clock.start() else 0) + days(since)
    except ValueError:
        return None


def _day(text: str, day_first: bool | None) -> float:
    match = next(filter(None, (form.fullmatch(text) for form in _DAY_FORMS)), None)
    if match is None:
        raise ValueError(text)
    found = match.groupdict()
    day, month, year = found.get("d") or "1", found.get("m", ""), int(found["y"])
    if "a" in found:
        first, second = int(found["a"]), int(found["b"])
        if day_first is None and first != second and max(first, second) <= 12:
            raise ValueError(text)
        day_first = first > 12 if day_first is None else day_first
        day, month = (found["a"], found["b"]) if day_first else (found["b"], found["a"])
    named = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(month.lower()))
    century = 0 if year > 99 else 1900 if year >= 69 else 2000  # as POSIX has it
    return days(date(century + year, next(named, 0) or int(month), int(day)))
