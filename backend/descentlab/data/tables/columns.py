"""Give each column of a `RawTable` its type and its values.

A value changes only on evidence in the file. Where a column could be read in two ways, it gets a
`doubt`, which stops training on it until a setting settles it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from descentlab.data import cells as cell
from descentlab.data.cells import GAPS, NONES, OTHER_MARK, Notation, quoted
from descentlab.data.samples import Array, listed, loose_spelling
from descentlab.data.tables import profile
from descentlab.data.tables.evidence import FEW_WORDS, RawColumn, check_unambiguous, decimal_marks
from descentlab.data.tables.profile import Typed
from descentlab.data.tables.raw import JOINT, RawTable, is_number, is_reading, read_numbers
from descentlab.spec.data import DecimalMark, Reading
from descentlab.spec.refusal import Refusal

LEAST_SHARE_OF_NUMBERS = 0.8
FEW_NUMBERS = 10
SLIP_RATIO = 10  # a spelling this much rarer than another of the same word may be a slip
YEAR_2050 = 29_220  # in days since 1970
_CODE = re.compile(r"(?!(YES|NO|TRUE|FALSE|MALE)$)[A-Z]{2,5}")
_NINES = re.compile(r"-9+\.[09]")


def typed_columns(table: RawTable) -> Iterator[Typed]:
    columns = RawColumn.all_of(table)
    for raw, mark in zip(columns, decimal_marks(columns), strict=True):
        if raw.are_dates:
            yield _dates(raw)
        elif not raw.may_be_numbers:
            yield _words(raw)
        elif raw.wanted == "category":
            yield _categories(raw, mark)
        else:
            yield _numbers(raw, mark)


def _numbers(raw: RawColumn, mark: DecimalMark | None) -> Typed:
    reading = raw.table.reading
    if mark is None:
        check_unambiguous(raw)
    values = read_numbers(raw.numerals, mark or ".")
    if raw.unit and not re.fullmatch(cell.CURRENCY, raw.unit):
        # Among percentages, a bare 0.5 could be half of one or fifty.
        bare = np.array([raw.unit not in text for text in raw.joined.split(JOINT)])
        values[bare & (np.abs(values) > 0)] = np.inf
    values[np.isin(values, cell.gap_numbers(reading.missing))] = np.nan
    strays = _strays(raw, values)
    for text, row in strays.items():
        other = cell.read_number(cell.without_unit(text, raw.unit), OTHER_MARK[mark or "."])
        if reading.decimal and other is not None and cell.read_number(text, mark) is None:
            raise Refusal(
                f"{quoted(text)} in {raw.name!r}, on {raw.table.place(row[0])}, is no number with "
                f"the decimal mark {mark!r}. Choose the other, or mend the cell.",
                "reading.decimal",
            )
    notes = [f"{raw.name!r} is read as numbers, without its {raw.unit!r}."] if raw.unit else []
    is_open = raw.wanted is None and reading.missing is None
    if marker := _gap_number(values) if is_open else None:
        values[values == marker] = np.nan
        notes.append(f"In {raw.name!r}, {marker:g} is read as a gap.")
    # Points alone show nothing of what a typed 1,234 would mean.
    is_written = mark == "," or reading.decimal or "," in raw.joined
    words = [text for text in islice(strays, 100) if not is_number(text)]
    missing = [*(reading.missing or ()), *words] or None
    notation = replace(
        raw.notation,
        decimal=mark if is_written else None,
        strict=reading.decimal == ".",
        missing=missing,
    )
    typed = profile.numbers(raw.name, raw.heading, values, declared=raw.wanted is not None)
    typed = typed.having(notes, unit=raw.unit or None, gap_number=marker, notation=notation)
    if strays and raw.wanted is None and _are_labels(typed, strays):
        return _words(raw)
    return _with_strays(typed, raw, strays, f"numbers in {raw.unit!r}" if raw.unit else "numbers")


def _dates(raw: RawColumn) -> Typed:
    places, texts = profile.distinct(raw.joined.split(JOINT))
    order = raw.table.reading.day_first
    order = raw.notation.day_first if order is None else order
    is_open = order is None and re.search(r"(^|\0) *\d\d?[-/.]\d\d?[-/.]", raw.joined)
    readings = {
        first: np.array([np.inf if (d := cell.read_date(t, first)) is None else d for t in texts])
        for first in ((True, False) if is_open else (order,))
    }
    failures = {first: np.isinf(days).sum() for first, days in readings.items()}
    order = min(failures, key=failures.__getitem__)
    days = readings[order]
    values = days[places]
    strays = _strays(raw, values)
    if not raw.chosen and np.isnan(values).all():
        return _words(raw)
    typed = profile.dates(raw.name, values, [texts[at] for at in places[: profile.PREVIEW_ROWS]])
    is_tied = bool(is_open) and failures[True] == failures[False]
    notation = Notation(
        dates=True, day_first=None if is_tied else order, missing=raw.table.reading.missing
    )
    typed = typed.having(notation=notation)
    if is_tied and len(
        either := np.flatnonzero((readings[False] < days) | (readings[False] > days))
    ):
        row = int(np.argmax(places == either[0]))
        return typed.doubted(
            f"{quoted(texts[either[0]])} in {raw.name!r}, on {raw.table.place(row)}, could have "
            "the day or the month first. Say which with reading.day_first.",
            "day_first",
        )
    if (typed.info.max or 0) > YEAR_2050 and not re.search(r"2\d{3}", raw.joined):
        return typed.doubted(
            f"The years in {raw.name!r} have two digits, and could be in either century. Write "
            "them with four, or leave the column out."
        )
    return _with_strays(typed, raw, strays, "dates")


def _strays(raw: RawColumn, values: Array) -> dict[str, list[int]]:
    """Makes gaps of the cells that could not be read. Gives the rows of each, unless listed."""
    rows = np.flatnonzero(np.isinf(values))
    values[rows] = np.nan
    cells = raw.joined.split(JOINT) if len(rows) else []
    strays = defaultdict(list)
    for row in rows.tolist():
        strays[cells[row].strip()].append(row)
    return {
        text: at for text, at in strays.items() if text not in (raw.table.reading.missing or ())
    }


def _with_strays(typed: Typed, raw: RawColumn, strays: dict[str, list[int]], kind: str) -> Typed:
    if not strays:
        return typed
    if not typed.info.distinct:
        raise Refusal(
            f"{raw.name!r} holds no {kind}, only {listed(list(strays), quoted)}. "
            "Make it a category or text.",
            "reading.types",
        )
    (text, rows), count = next(iter(strays.items())), sum(map(len, strays.values()))
    more = f", and {count - 1:,} more such cells" if count > 1 else ""
    found = (
        f"{raw.name!r} holds {kind}, but also {quoted(text)} on {raw.table.place(rows[0])}{more}."
    )
    if raw.chosen:
        return typed.having([f"{found} Those are gaps."])
    return typed.doubted(
        f"{found}{' That could be zero or a gap.' * (text in NONES)} Mend the file, or leave the "
        "column out. To make such cells gaps, list them in reading.missing, or set its type to "
        f"{typed.info.type}; to keep them, set it to category.",
        "types",
    )


def _are_labels(typed: Typed, strays: dict[str, list[int]]) -> bool:
    """Whether the cells that are no numbers belong there, as in 0, 1, 2, 3+, or among codes."""
    counts, distinct = list(map(len, strays.values())), typed.info.distinct
    numbers = len(typed.values) - typed.info.missing
    if not distinct or NONES.issuperset(strays):
        return not distinct
    if distinct > FEW_NUMBERS and all(map(is_reading, strays)):
        return False
    if distinct <= FEW_NUMBERS and min(counts) > 2:
        return True
    if (distinct > FEW_NUMBERS and len(strays) <= FEW_WORDS) or (counts == [1] and numbers > 1):
        return False
    return numbers < LEAST_SHARE_OF_NUMBERS * (numbers + sum(counts))


def _gap_number(values: Array) -> float | None:
    """-999, or a number that repeats far below a column with no other negative one."""
    lowest = float(np.fmin.reduce(values))
    nines = _NINES.fullmatch(str(lowest))
    if not (nines or (lowest <= -99 and lowest % 1 == 0)):
        return None
    others = values[values > lowest]
    if not len(others):
        return None
    if nines and lowest <= -999:
        return lowest if others.min() > lowest / 10 else None
    is_far = others.min() - lowest > np.median(others) - others.min()
    repeats = np.count_nonzero(values == lowest) > 1 and len(np.unique(others)) > FEW_WORDS
    return lowest if others.min() >= 0 and is_far and repeats else None


def _categories(raw: RawColumn, mark: DecimalMark | None) -> Typed:
    """Labels that are numbers, unless that would lose one, as with 1.1 and 1.10."""
    words = _words(raw)
    values = read_numbers(raw.joined, mark or ".")
    values[np.isnan(words.values)] = np.nan
    distinct = np.unique(values[~np.isnan(values)])
    if np.isinf(distinct).any() or len(distinct) != words.info.distinct:
        return words
    typed = profile.numbers_as_categories(raw.name, raw.heading, values, raw.chosen)
    return typed.having(notation=words.info.notation)


def _words(raw: RawColumn) -> Typed:
    reading = raw.table.reading
    places, words = profile.distinct(list(map(str.strip, raw.joined.split(JOINT))))
    gaps = {"", *(reading.missing or ())} if raw.declared or reading.missing is not None else GAPS
    same, slips = dict[str, str](), dict[str, str]()
    if len(words) <= profile.MOST_SORTED:
        words = list(map(cell.tidy, words))
        others = set(words) - GAPS
        # North America among regions, or Namibia among countries.
        are_codes = 2 * sum(bool(_CODE.fullmatch(word)) for word in others) > len(others)
        if gaps is GAPS and (are_codes or re.search("region|continent", raw.name, re.IGNORECASE)):
            gaps = GAPS - {"NA"}
        if reading.ignore_case or (reading.ignore_case is None and raw.wanted is None):
            counts = zip(words, np.bincount(places).tolist(), strict=True)
            same, slips = _spellings([pair for pair in counts if pair[0] not in gaps], reading)
    labels = list(map((dict.fromkeys(gaps) | same).get, words, words))
    typed = profile.labels(raw.name, raw.heading, places, labels, raw.chosen, raw.declared)
    notes = [f"In {raw.name!r}, {quoted(odd)} is read as {quoted(same[odd])}." for odd in same]
    typed = typed.having(notes[:3], notation=Notation(missing=reading.missing))
    if not slips or typed.info.left_out:
        return typed
    odd, usual = min(slips.items())
    place = raw.table.place(int(np.argmax(places == words.index(odd))))
    return typed.doubted(
        f"{raw.name!r} has {quoted(usual)}, and also {quoted(odd)} on {place}. Say with "
        "reading.ignore_case whether they are one category.",
        "ignore_case",
    )


def _spellings(
    words: list[tuple[str, int]], reading: Reading
) -> tuple[dict[str, str], dict[str, str]]:
    """Spellings that are the same as a commoner one, and those that may be, each with that one."""
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in sorted(words):
        alike[loose_spelling(word)][word] += count
    alike = {key: counts for key, counts in alike.items() if len(counts) > 1}
    same: dict[str, str] = {}
    slips: dict[str, str] = {}
    # Codes such as TP53 and Tp53 show that case matters in this column.
    for key, counts in (
        alike.items() if reading.ignore_case or not re.search(r"\d", "".join(alike)) else ()
    ):
        (usual, most), *others = counts.most_common()
        # A word that is also written in small letters is no name or code, unlike EGFR or AaBb.
        is_word = key in counts and (len(key) > 2 or key in ("no", "ok"))
        is_word &= all(word[1:].islower() or word.isupper() or word.istitle() for word in counts)
        for word, count in others:
            if is_word or reading.ignore_case:
                same[word] = usual
            elif count == 1 < most or SLIP_RATIO * count <= most:
                slips[word] = usual
    return same, slips
