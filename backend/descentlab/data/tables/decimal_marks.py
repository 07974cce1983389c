"""Whether 1,234 and 1.234 are a little over one, or over a thousand."""

import re
from collections.abc import Sequence

from descentlab.data.tables.cells import JOINT, Grid, quoted
from descentlab.data.tables.columns import RawColumn
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import DecimalMark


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


def decimal_marks(columns: Sequence[RawColumn], grid: Grid) -> list[DecimalMark]:
    """Each column's mark: the user's, else what it proves, else what the other columns do."""
    if grid.reading.decimal:
        return [grid.reading.decimal] * len(columns)
    numeric = [column for column in columns if column.may_be_numbers]
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    if grid.reading.separator != ";" and not any(map(_may_be_grouped, numeric)):
        return ["."] * len(columns)
    proven = {column: _proven(column) for column in numeric}
    in_file = set().union(*proven.values())
    marks: list[DecimalMark] = []
    for column in columns:
        own = proven.get(column, {"."})
        possible = own or in_file
        if len(possible) != 1:
            _check_unambiguous(column, grid)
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


def _check_unambiguous(column: RawColumn, grid: Grid) -> None:
    cells = JOINT + column.numerals + JOINT
    if "," not in cells and grid.reading.separator == ",":
        return
    if match := _EITHER.search(cells):
        place = grid.place(cells.count(JOINT, 0, match.start()))
        whole, fraction = re.split("[.,]", match[1])
        raise Refusal(
            f"{quoted(match[1])} in {column.name!r}, on {place}, could be {whole}{fraction} or "
            f"{whole} and {fraction} thousandths. Say whether the decimal mark is a point or a "
            "comma.",
            "reading.decimal",
        )
