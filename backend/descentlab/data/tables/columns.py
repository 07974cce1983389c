"""Give each column of a `RawTable` its type and its values."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from descentlab.data.samples import Array, as_label, listed, loose_spelling
from descentlab.data.tables import text
from descentlab.data.tables.profile import describe_labels, describe_numbers, numbers_as_categories
from descentlab.data.tables.table import MAX_CATEGORIES, ColumnInfo
from descentlab.data.tables.text import GAPS, JOINT, NUMBER_GAPS, Numbers, RawTable, quoted
from descentlab.spec.data import ColumnType, DecimalMark
from descentlab.spec.refusal import Refusal

PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 80
SAMPLE_CELLS = 40
LEAST_SHARE_OF_NUMBERS = 0.8
FEW_NUMBERS = 10
FEW_WORDS = 3
EXACT_DIGITS = 15
GAP_NUMBERS = (-999, -999.9, -9999, -9999.9, -99999)
_POSTCODE = re.compile(r"(^|[\W_])(zip|zip.?code|post(al)?.?code|plz)$", re.IGNORECASE)
# A spelling this much rarer than another of the same word is a slip.
SLIP_RATIO = 10
_CASES = (str.lower, str.upper, str.title, str.capitalize)
MOST_SPELLINGS = 20 * MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class Typed:
    info: ColumnInfo
    values: Array
    notes: list[str] = field(default_factory=list)
    first_words: Sequence[str] = ()
    labels: str = ""  # the cells, joined, if any of them are words

    @property
    def preview(self) -> list[str | None]:
        """The first cells, as they were understood."""
        return [
            None if np.isnan(value) else self._shown(row, value)[:PREVIEW_CHARACTERS]
            for row, value in enumerate(self.values[:PREVIEW_ROWS].tolist())
        ]

    def _shown(self, row: int, value: float) -> str:
        if self.info.categories:
            return str(self.info.categories[int(value)])
        return self.first_words[row].strip() if self.first_words else str(as_label(value))


@dataclass(frozen=True, eq=False)
class RawColumn:
    name: str
    heading: str | None  # the name as the file has it
    joined: str
    declared: ColumnType | None  # by the file
    chosen: ColumnType | None  # by the user

    @property
    def wanted(self) -> ColumnType | None:
        return self.chosen or self.declared

    @property
    def gaps(self) -> frozenset[str]:
        return frozenset([""]) if self.declared else GAPS

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are no gaps, from all through the column."""
        cells: list[str] = []
        step = max(len(self.joined) // 4, 2000)
        for start in range(0, len(self.joined), step):
            piece = self.joined[start : start + 2000].split(JOINT)
            whole = piece[bool(start) : None if start + 2000 >= len(self.joined) else -1]
            filled = (cell for cell in map(str.strip, whole) if cell not in NUMBER_GAPS)
            cells += islice(filled, SAMPLE_CELLS // (4 if len(self.joined) > 4 * 2000 else 1))
        return cells

    @cached_property
    def may_be_numbers(self) -> bool:
        if self.wanted in ("number", "text"):
            return self.wanted == "number"
        if self.wanted is None and self.is_codes:
            return False
        words = [cell for cell in self.sample if not text.is_number(cell)]
        numbers = len(self.sample) - len(words)
        return numbers >= len(words) or (numbers > 0 and len(set(words)) <= FEW_WORDS)

    @cached_property
    def is_codes(self) -> bool:
        """Digits that are no quantity: postcodes, 007 beside 120, or too many to hold exactly."""
        if not self.sample or not all(map(str.isdecimal, self.sample)):
            return False
        widths = set(map(len, self.sample))
        if _POSTCODE.search(self.heading or "") or min(widths) > EXACT_DIGITS:
            return True
        padded = rf"{JOINT} *0\d{{{max(widths) - 1}}}"
        return len(widths) == 1 and max(widths) > 2 and bool(re.search(padded, JOINT + self.joined))

    @cached_property
    def unit(self) -> str:
        """What most numbers carry, such as $ or kg."""
        units = Counter(text.unit_of(cell) for cell in self.sample if text.is_number(cell))
        if any(map(text.is_currency, units)):
            del units[""]
        return max(units, key=units.__getitem__, default="")

    @cached_property
    def numerals(self) -> str:
        return text.without_unit(self.joined, self.unit)


def typed_column(raw: RawColumn, mark: DecimalMark, table: RawTable) -> Typed:
    if not raw.may_be_numbers:
        return _words(raw, "is read as codes, not as quantities" if raw.is_codes else None)
    numbers = _numbers(raw, mark)
    if raw.wanted == "category":
        if len(numbers.strays) or raw.unit or _words_are_distinct(raw, numbers):
            return _words(raw)
        return Typed(*numbers_as_categories(raw.name, numbers.values))
    notes = [f"{raw.name!r} is read as numbers, without its {raw.unit!r}."] if raw.unit else []
    if marker := None if raw.chosen else _gap_number(numbers.values):
        numbers.values[numbers.values == marker] = np.nan
        notes.append(f"In {raw.name!r}, {marker:g} is read as a gap.")
    info = describe_numbers(raw.name, raw.heading, numbers.values)
    info = info.model_copy(update={"unit": raw.unit or None, "gap_number": marker})
    if not len(numbers.strays):
        return Typed(info, numbers.values, notes)

    cells = raw.joined.split(JOINT)
    strays = Counter(cells[row].strip() for row in numbers.strays)
    first = f"{quoted(next(iter(strays)))} on {table.place(numbers.strays[0])}"
    if raw.wanted is None and not _strays_are_slips(info, strays, len(cells)):
        return _words(raw, f"is read as categories, as it has {first} among its numbers")
    if not info.distinct:
        raise Refusal(
            f"{raw.name!r} holds no numbers, only {listed(list(strays), quoted)}. "
            "Make it a category or text.",
            "reading.types",
        )
    more = f", and {strays.total() - 1:,} more such cells" if strays.total() > 1 else ""
    kind = f"numbers in {raw.unit!r}" if raw.unit else "numbers"
    found = f"{raw.name!r} holds {kind}, but also {first}{more}."
    if raw.chosen:
        return Typed(info, numbers.values, [*notes, f"{found} Those are gaps."], labels=raw.joined)
    doubt = (
        f"{found} Mend the file, leave the column out, or make such cells gaps by setting its "
        "type to number."
    )
    info = info.model_copy(update={"doubt": doubt})
    return Typed(info, numbers.values, [*notes, doubt], labels=raw.joined)


def _numbers(raw: RawColumn, mark: DecimalMark) -> Numbers:
    numbers = text.read_numbers(raw.numerals, mark)
    if not raw.unit or text.is_currency(raw.unit):
        return numbers
    # Among percentages, a bare 0.5 could be half of one or fifty.
    bare = np.array([raw.unit not in cell for cell in raw.joined.split(JOINT)])
    bare &= np.abs(numbers.values) > 0
    numbers.values[bare] = np.nan
    return Numbers(numbers.values, np.union1d(numbers.strays, np.flatnonzero(bare)))


def _gap_number(values: Array) -> float | None:
    """-999 or the like, far below everything else, as instruments mark a gap."""
    lowest = np.fmin.reduce(values)
    if lowest not in GAP_NUMBERS or not len(others := values[values > lowest]):
        return None
    return float(lowest) if others.min() > lowest / 10 else None


def _words_are_distinct(raw: RawColumn, numbers: Numbers) -> bool:
    """Whether reading categories as numbers would lose one, as with 1.1 and 1.10, or `none`."""
    words = set(map(str.strip, raw.joined.split(JOINT))) - raw.gaps
    return len(words) != len(np.unique(numbers.values[~np.isnan(numbers.values)]))


def _strays_are_slips(info: ColumnInfo, strays: Counter[str], rows: int) -> bool:
    """Or else they are categories, as in 0, 1, 2, 3+, or the column is codes and text."""
    numbers = rows - info.missing
    if info.distinct <= FEW_NUMBERS and min(strays.values()) > 2:
        return False
    if info.distinct > FEW_NUMBERS and len(strays) <= FEW_WORDS:
        return True
    lone = strays.total() == 1 and numbers > 1
    return lone or numbers >= LEAST_SHARE_OF_NUMBERS * (numbers + strays.total())


def _words(raw: RawColumn, remark: str | None = None) -> Typed:
    cells = raw.joined.split(JOINT)
    values, categories, distinct, notes = _read_words(raw, cells)
    dates = 2 * sum(map(text.is_date, raw.sample)) > len(raw.sample)
    kind = "dates" if dates else "codes" if raw.is_codes else "free text"
    info = describe_labels(raw.name, raw.heading, values, categories, distinct, raw.wanted, kind)
    if remark and not raw.wanted:
        notes.insert(0, f"{raw.name!r} {remark}.")
    return Typed(info, values, [] if info.left_out else notes, cells[:PREVIEW_ROWS], raw.joined)


class _Words(NamedTuple):
    values: Array  # indices into `categories`, or zeros without them; NaN for a gap
    categories: list[str] | None
    distinct: int
    notes: list[str]


def _read_words(raw: RawColumn, cells: list[str]) -> _Words:
    counts, gaps = Counter(cells), raw.gaps
    if len(counts) > MOST_SPELLINGS:
        missing = np.fromiter(map(gaps.__contains__, map(str.strip, cells)), bool, len(cells))
        distinct = len(counts) - sum(gap in counts for gap in gaps)
        return _Words(np.where(missing, np.nan, 0), None, distinct, [])
    notes = []
    if not raw.wanted and _na_is_a_code(counts.keys() - gaps) and "NA" in counts:
        gaps -= {"NA"}
        notes.append(f"In {raw.name!r}, 'NA' is read as a code like the others, not as a gap.")
    spelling = {cell: word for cell in counts if (word := text.tidy(cell)) not in gaps}
    words: Counter[str] = Counter()
    for cell, word in spelling.items():
        words[word] += counts[cell]
    slips, remarks = ({}, []) if raw.wanted else _slips(raw.name, words)
    categories = sorted(words.keys() - slips.keys())
    place = {word: index for index, word in enumerate(categories)}
    index = dict.fromkeys(counts, np.nan)
    index.update({cell: place[slips.get(word, word)] for cell, word in spelling.items()})
    values = np.fromiter(map(index.__getitem__, cells), np.float64, len(cells))
    if len(categories) > MAX_CATEGORIES:
        return _Words(values * 0, None, len(categories), [])
    return _Words(values, categories, len(categories), notes + remarks)


def _na_is_a_code(words: Collection[str]) -> bool:
    """Namibia among countries, or North America among continents."""
    return len(words) > 2 and all(len(word) == 2 and word.isupper() for word in words)


def _slips(name: str, words: Counter[str]) -> tuple[dict[str, str], list[str]]:
    """Spellings like 'Male' among 'male', each with the commonest, or else the capitalised one."""
    alike = defaultdict(list)
    for word in sorted(words, key=lambda word: (-words[word], not word.istitle())):
        alike[loose_spelling(word)].append(word)
    slips, notes = {}, []
    for key, (usual, *others) in alike.items():
        # Case can be all that tells short codes apart, as with Co and CO, or AaBb and aabb.
        plain = (len(key) > 2 or key in ("no", "ok")) and all(
            any(word == spell(word) for spell in _CASES) for word in (usual, *others)
        )
        for other in others:
            if plain or (len(key) > 1 and words[other] * SLIP_RATIO <= words[usual]):
                slips[other] = usual
                notes.append(f"In {name!r}, {quoted(other)} is read as {quoted(usual)}.")
            else:
                notes.append(f"In {name!r}, {quoted(usual)} and {quoted(other)} are kept apart.")
    return slips, notes[:3]


def _cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{JOINT}[\s(+\-−]*+({pattern})[\s)]*+{JOINT}")


def _proof(mark: str, other: str) -> re.Pattern[str]:
    """Numbers that can be read only with this decimal mark."""
    return _cell(
        rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}}[\s)]*{JOINT})\d*+[{mark}]\d++(?:[eE][-+]?\d+)?"
        rf"|\d{{1,3}}(?:[{other}\s'’]\d{{3}})+[{mark}]\d+|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}}"
    )


_PROOFS: dict[DecimalMark, re.Pattern[str]] = {".": _proof(".", ","), ",": _proof(",", ".")}
_EITHER = _cell(r"[1-9]\d{0,2}[.,]\d{3}")


def decimal_marks(columns: Sequence[RawColumn], table: RawTable) -> list[DecimalMark]:
    """Each column's mark: the user's, else what it proves, else what the other columns do."""
    if table.reading.decimal:
        return [table.reading.decimal] * len(columns)
    numeric = [column for column in columns if column.may_be_numbers]
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    if table.reading.separator != ";" and not any(map(_may_be_grouped, numeric)):
        return ["."] * len(columns)
    proven = {column: _proven(column) for column in numeric}
    in_file = set().union(*proven.values())
    marks: list[DecimalMark] = []
    for column in columns:
        own = proven.get(column, {"."})
        possible = own or in_file
        if len(possible) != 1:
            _check_unambiguous(column, table)
        marks.append("," if possible == {","} else ".")
    return marks


def _may_be_grouped(column: RawColumn) -> bool:
    """With a comma, or with nothing but numbers like 12.345 beside numbers like 678."""
    if "," in column.joined:
        return True
    forms = [re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3})*|0", cell) for cell in column.sample]
    return all(forms) and {bool(form and form[1]) for form in forms} == {True, False}


def _proven(column: RawColumn) -> set[DecimalMark]:
    cells = JOINT + column.numerals + JOINT
    present = [mark for mark in _PROOFS if mark in cells]
    # 1,234,567 proves the point without having one.
    tried = _PROOFS if len(present) == 2 else present
    proven = {mark for mark in tried if _PROOFS[mark].search(cells)}
    return proven or {mark for mark in _PROOFS if present and _PROOFS[mark].search(cells)}


def _check_unambiguous(column: RawColumn, table: RawTable) -> None:
    cells = JOINT + column.numerals + JOINT
    if "," not in cells and table.reading.separator == ",":
        return
    if match := _EITHER.search(cells):
        place = table.place(cells.count(JOINT, 0, match.start()))
        whole, fraction = re.split("[.,]", match[1])
        raise Refusal(
            f"{quoted(match[1])} in {column.name!r}, on {place}, could be {whole}{fraction} or "
            f"{whole} and {fraction} thousandths. Say whether the decimal mark is a point or a "
            "comma.",
            "reading.decimal",
        )
