"""What a column's cells show of how they are written: their kind, unit and decimal mark."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import Self

from descentlab.data import cells as cell
from descentlab.data.cells import NUMBER_GAPS, Notation, quoted
from descentlab.data.tables import profile
from descentlab.data.tables.raw import JOINT, RawTable, is_date, is_number, is_reading, unit_of
from descentlab.spec.data import ColumnType, DecimalMark
from descentlab.spec.refusal import Refusal

SAMPLE_CELLS = 40
FEW_WORDS = 3
EXACT_DIGITS = 15
_DATE_NAME = re.compile(r"(^|[\W_])(date|day|datum)$|^date[\W_]", re.IGNORECASE)
_SPREADSHEET_MARKS: dict[str | None, DecimalMark] = {",": ".", ";": ","}  # by separator


@dataclass(frozen=True, eq=False)
class RawColumn:
    name: str
    heading: str | None
    joined: str
    declared: ColumnType | None
    notation: Notation
    table: RawTable

    @classmethod
    def all_of(cls, table: RawTable) -> list[Self]:
        return [cls(name, *cells, table) for name, cells in table.columns.items()]

    @property
    def chosen(self) -> ColumnType | None:
        return self.table.reading.types.get(self.name)

    @property
    def wanted(self) -> ColumnType | None:
        return self.chosen or self.declared

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are no gaps, from all through the column."""
        cells: list[str] = []
        gaps = NUMBER_GAPS.union(self.table.reading.missing or ())
        step = max(len(self.joined) // 4, 2000)
        for start in range(0, len(self.joined), step):
            piece = self.joined[start : start + 2000].split(JOINT)
            whole = piece[bool(start) : None if start + 2000 >= len(self.joined) else -1]
            filled = (text for text in map(str.strip, whole) if text not in gaps)
            cells += islice(filled, SAMPLE_CELLS // (4 if len(self.joined) > 4 * 2000 else 1))
        return cells

    @cached_property
    def are_dates(self) -> bool:
        # 20200131 is a date only under a name that says so.
        named = _DATE_NAME.search(self.heading or "")
        sample = self.sample[:: len(self.sample) // 10 + 1]
        dates = sum(is_date(text) and bool(named or not text.isdecimal()) for text in sample)
        return self.wanted == "date" if self.wanted else 2 * dates > len(sample)

    @cached_property
    def may_be_numbers(self) -> bool:
        if self.wanted not in (None, "category"):
            return self.wanted == "number"
        words = [text for text in self.sample if not is_reading(text)]
        numbers = len(self.sample) - len(words)
        mostly = numbers >= len(words) or (numbers > 0 and len(set(words)) <= FEW_WORDS)
        return mostly and (self.wanted is not None or not self.are_codes)

    @cached_property
    def are_codes(self) -> bool:
        """Digits that are no quantity: postcodes, 007 beside 120, or too many to hold exactly."""
        if not self.sample or not all(map(str.isdecimal, self.sample)):
            return False
        widths = set(map(len, self.sample))
        if profile.POSTCODE.search(self.heading or "") or max(widths) > EXACT_DIGITS:
            return True
        padded = rf"{JOINT} *0\d{{{max(widths) - 1}}}"
        return len(widths) == 1 and max(widths) > 2 and bool(re.search(padded, JOINT + self.joined))

    @cached_property
    def unit(self) -> str:
        """What most numbers carry, such as $ or kg."""
        units = Counter(unit_of(text) for text in self.sample if is_number(text))
        if any(re.fullmatch(cell.CURRENCY, unit) for unit in units):
            del units[""]
        return max(units, key=units.__getitem__, default="")

    @cached_property
    def numerals(self) -> str:
        return cell.without_unit(self.joined, self.unit)

    @cached_property
    def proven(self) -> DecimalMark | None:
        """The decimal mark that some of its cells can only be read with."""
        if not self.may_be_numbers or not ("." in self.numerals or "," in self.numerals):
            return None
        for cells in (cell.without_unit((JOINT * 2).join(self.sample), self.unit), self.numerals):
            counts = {m: len(proof.findall(JOINT + cells + JOINT)) for m, proof in _PROOFS.items()}
            if any(counts.values()):
                return max(counts, key=counts.__getitem__)
        return None


def _cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{JOINT}[\s(+\-−]*+({pattern})[\s)]*+{JOINT}")


def _proof(mark: str, other: str) -> re.Pattern[str]:
    """Numbers that can be read only with this decimal mark."""
    return _cell(
        rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}}[\s)]*{JOINT})\d*+[{mark}]\d++(?:[eE][-+]?\d+)?"
        rf"|\d{{1,3}}(?:[{other}\s'’]\d{{3}})+[{mark}]\d+|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}}"
    )


_PROOFS: dict[DecimalMark, re.Pattern[str]] = {".": _proof(".", ","), ",": _proof(",", ".")}


_EITHER = _cell(r"([1-9]\d{0,2})([.,])(\d{3})")


def decimal_marks(columns: Sequence[RawColumn]) -> Iterator[DecimalMark | None]:
    """Each column's mark, where it is given or the file shows it."""
    in_file = cache(lambda: {column.proven for column in columns if column.proven})
    for column in columns:
        separator = column.table.reading.separator
        usual = _SPREADSHEET_MARKS.get(separator)
        if given := column.notation.decimal or column.table.reading.decimal:
            yield given
        elif column.proven or not column.may_be_numbers:
            yield column.proven
        elif not (either := _either(column)):
            yield next(iter(in_file())) if len(in_file()) == 1 else None
        elif in_file():
            # Another column's 1,5 could be a list, unless the separator suits that mark too.
            shown = [mark for mark in in_file() if mark == usual or in_file() == {either[3]}]
            yield shown[0] if shown else None
        else:
            # 12.345 beside 678 suggests thousands.
            short = any(re.fullmatch(r"-?\d{1,3}", text) for text in column.sample)
            yield "." if either[3] == "." and (usual == "." or not (usual or short)) else None


def _either(column: RawColumn) -> re.Match[str] | None:
    has_marks = "." in column.numerals or "," in column.numerals
    return _EITHER.search(JOINT + column.numerals + JOINT) if has_marks else None


def check_unambiguous(column: RawColumn) -> None:
    if match := _either(column):
        place = column.table.place(match.string.count(JOINT, 0, match.start()))
        text, whole, _, fraction = match.groups()
        raise Refusal(
            f"{quoted(text)} in {column.name!r}, on {place}, could be {whole}{fraction} or {whole} "
            f"and {fraction} thousandths. Say whether the decimal mark is a point or a comma.",
            "reading.decimal",
        )
