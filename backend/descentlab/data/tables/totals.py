"""Rows that sum up the others. A label alone never shows that: the numbers must add up."""

import re
from array import array
from collections.abc import Iterator
from itertools import compress

import numpy as np

from descentlab.data.samples import Array
from descentlab.data.tables.evidence import RawColumn, decimal_marks
from descentlab.data.tables.raw import JOINT, RawTable, read_numbers

FEWEST_ROWS_WITHOUT_LABEL = 6
_TOTAL = ("total", "gesamt", "summe")
_STATISTIC = r"total|sum|average|avg|mean|median|min|max|sd|std|st[a-z]*\.? ?dev\w*|count|n"
_CLOSING = re.compile(rf"({JOINT} *(?:{_STATISTIC})[.: ]*)+$", re.IGNORECASE)


def drop_totals(raw: RawTable) -> None:
    columns, count = RawColumn.all_of(raw), len(raw.lines)

    def numbers() -> Iterator[Array]:
        for column, mark in zip(columns, decimal_marks(columns), strict=True):
            if column.may_be_numbers:
                yield np.where(
                    np.isinf(values := read_numbers(column.numerals, mark or ".")), np.nan, values
                )

    totals, closing = set[int](), count
    for column in columns:
        # Labels like Mean and SD, unless they are categories that other rows have too.
        if (end := _CLOSING.search(column.joined[-200:])) and column.joined.count(end[1][1:]) == 1:
            closing = min(closing, count - end[0].count(JOINT))
        named = _named_totals(column.joined)
        totals.update(named if named and any(_are_sums(named, v) for v in numbers()) else ())
    # Whatever its label, a last row may be all sums. A mean could be data, so needs a label.
    last, labelled = min(closing, count - 1), closing < count
    if not totals and (labelled or count >= FEWEST_ROWS_WITHOUT_LABEL):
        set_apart = raw.lines[last] - raw.lines[last - 1] > raw.lines[1] - raw.lines[0]
        checks = (
            _sums_up(v[:last], v[last], labelled or set_apart)
            for v in numbers()
            if v[last] == v[last]
        )
        # One column could add up by chance.
        if all(next(checks, False) for _ in range(1 if labelled or count > 20 else 2)) and all(
            checks
        ):
            totals.add(last)
    totals.update(range(closing, count) if closing in totals else ())
    if 0 < len(totals) < count:
        more = f" and {len(totals) - 1:,} more" * (len(totals) > 1)
        raw.notes.append(f"Skipped {raw.place(min(totals))}{more}: totals or averages.")
        kept = [row not in totals for row in range(count)]
        raw.lines = array("q", compress(raw.lines, kept))
        for name, cells in raw.columns.items():
            raw.columns[name] = cells._replace(
                joined=JOINT.join(compress(cells.joined.split(JOINT), kept))
            )


def _named_totals(joined: str) -> list[int]:
    lower = joined.lower() if any(letter in joined for letter in "tTmM") else ""
    cells = lower.split(JOINT) if any(word in lower for word in _TOTAL) else ()
    return [row for row, cell in enumerate(cells) if re.search(rf"({'|'.join(_TOTAL)})s?\b", cell)]


def _are_sums(rows: list[int], values: Array) -> bool:
    """Whether each is the sum of the group above or below it, or of all."""
    others = np.nan_to_num(values)
    others[rows] = 0
    groups = np.add.reduceat(others, [0, *rows])
    sums = np.array([groups[:-1], groups[1:], np.full(len(rows), others.sum())])
    terms = np.add.reduceat(others != 0, [0, *rows], dtype=np.intp)
    several = np.array([terms[:-1], terms[1:], np.full(len(rows), terms.sum())]) > 1
    equal = np.isclose(sums, values[rows], rtol=1e-4, atol=0)
    # A row may well equal the one beside it.
    return bool(equal.any(axis=0).all() and (equal & several).any())


def _sums_up(above: Array, value: float, may_be_mean: bool) -> bool:
    above = above[~np.isnan(above)]
    if np.count_nonzero(above) < 3:
        return False
    digits = len(np.format_float_positional(value).partition(".")[2])
    is_mean = may_be_mean and np.isclose(above.mean(), value, rtol=1e-9, atol=0.5 / 10**digits)
    return bool(is_mean or np.isclose(above.sum(), value, rtol=1e-4, atol=0))
