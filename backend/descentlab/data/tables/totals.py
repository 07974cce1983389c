"""Rows that sum up the others. A label alone never shows that: the numbers must add up."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from descentlab.data.samples import Array
from descentlab.data.tables.columns import RawColumn, decimal_marks
from descentlab.data.tables.raw import JOINT, RawTable, read_numbers

MOST_CLOSING_ROWS = 10
FEWEST_ROWS_WITHOUT_LABEL = 6
_TOTAL = re.compile(r"totals?\b|gesamt\b|summe\b")
_STATISTIC = re.compile(
    r"(sum|average|avg|mean|median|min|max|sd|st(d|andard)?\.? ?dev\w*|std|count|n)\.?:?"
)


def without_totals(raw: RawTable) -> RawTable:
    columns, count = RawColumn.all_of(raw), len(raw.lines)

    def numbers() -> Iterator[Array]:
        for column, mark in zip(columns, decimal_marks(columns), strict=True):
            if not column.may_be_numbers:
                continue
            values = read_numbers(column.numerals, mark or ".")
            yield np.where(np.isinf(values), np.nan, values)

    totals: set[int] = set()
    closing = count
    for column in columns:
        if "e" in (lower := column.joined.lower()) or "a" in lower or "m" in lower:
            closing = min(closing, count - _closing_labels(lower))
            if "total" in lower or "gesamt" in lower or "summe" in lower:
                named = [row for row, cell in enumerate(lower.split(JOINT)) if _TOTAL.search(cell)]
                if named and any(_are_sums(named, values) for values in numbers()):
                    totals.update(named)
    # Whatever its label, a last row may be all sums. A mean could be data, so needs a label.
    last, labelled = min(closing, count - 1), closing < count
    if not totals and (labelled or count >= FEWEST_ROWS_WITHOUT_LABEL):
        set_apart = last > 1 and raw.lines[last] - raw.lines[last - 1] > raw.lines[1] - raw.lines[0]
        filled = 0
        for values in numbers():
            if not np.isnan(values[last]):
                if not _sums_up(values[:last], values[last], labelled or set_apart):
                    return raw
                filled += 1
        # One column could add up by chance.
        if filled > 1 or (filled and (labelled or count > 20)):
            totals.add(last)
    if closing in totals:
        totals.update(range(closing, count))
    if not 0 < len(totals) < count:
        return raw
    kept = [row not in totals for row in range(count)]
    more = f" and {len(totals) - 1:,} more" if len(totals) > 1 else ""
    return replace(
        raw,
        columns={
            name: cells._replace(joined=JOINT.join(compress(cells.joined.split(JOINT), kept)))
            for name, cells in raw.columns.items()
        },
        lines=array("q", compress(raw.lines, kept)),
        notes=[*raw.notes, f"Skipped {raw.place(min(totals))}{more}: totals or averages."],
    )


def _closing_labels(joined: str) -> int:
    """How many last rows have labels like Mean and SD, which no other row has."""
    last = reversed(joined.rsplit(JOINT, MOST_CLOSING_ROWS)[1:])
    for count, cell in enumerate(last):
        is_label = _STATISTIC.fullmatch(cell.strip()) or _TOTAL.search(cell)
        if not is_label or f"{JOINT}{joined}{JOINT}".count(JOINT + cell + JOINT) > 1:
            return count
    return 0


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
