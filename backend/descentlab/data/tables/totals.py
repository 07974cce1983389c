"""Rows of totals and averages, which sum a table up and are no examples."""

import re
from collections.abc import Sequence

import numpy as np

from descentlab.data.samples import Array
from descentlab.data.tables.cells import JOINT, Grid, quoted
from descentlab.data.tables.columns import Typed

MOST_CLOSING_ROWS = 10
MOST_SUBTOTALS = 10_000
FEWEST_ROWS_WITHOUT_LABEL = 6
_TOTAL = re.compile(r"totals?\b|gesamt\b|summe\b")
_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|avg|mean):?", re.I)
# These are also names and grades, so they count only beside one of the above.
_STATISTIC = re.compile(r"(median|min|max|sd|st(d|andard)?\.? ?dev\w*|std|count|n)\.?:?", re.I)


def summary_rows(grid: Grid, columns: Sequence[Typed]) -> tuple[list[int], list[str]]:
    """The rows to leave out, and what to tell the user."""
    numbers = [column.values for column in columns if column.info.type == "number"]
    labels = [column.labels for column in columns if column.labels]
    rows = {row for joined in labels for row in _closing_rows(joined, len(grid.lines))}
    notes = []
    for joined in labels:
        named = _named_totals(joined)
        if _are_subtotals(list(named), numbers):
            rows.update(named)
        elif kept := [row for row in named.keys() - rows if _SUMMARY.fullmatch(named[row])]:
            row = min(kept)
            notes.append(f"{quoted(named[row])} on {grid.place(row)} is no sum, so it is kept.")
    if not rows and _last_row_sums_up(grid, numbers):
        rows.add(len(grid.lines) - 1)
    if not rows or len(rows) == len(grid.lines):
        return [], notes
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return sorted(rows), [*notes, f"Skipped {grid.place(min(rows))}{more}: totals or averages."]


def _closing_rows(joined: str, count: int) -> range:
    """Last rows with labels like Mean and SD, which no other row has."""
    last = joined.rsplit(JOINT, MOST_CLOSING_ROWS)[1:]
    labels: list[str] = []
    for cell in reversed(last):
        label = cell.strip()
        if not (_SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label)):
            break
        if (JOINT + joined + JOINT).count(JOINT + cell + JOINT) > 1 or label in labels:
            break
        labels.append(label)
    return range(count - len(labels), count) if any(map(_SUMMARY.fullmatch, labels)) else range(0)


def _named_totals(joined: str) -> dict[int, str]:
    """Labels like 'North total', by row."""
    lower = joined.lower()
    if not 0 < sum(map(lower.count, ("total", "gesamt", "summe"))) <= MOST_SUBTOTALS:
        return {}
    cells = enumerate(joined.split(JOINT))
    return {row: cell.strip() for row, cell in cells if _TOTAL.search(cell.lower())}


def _are_subtotals(rows: list[int], numbers: Sequence[Array]) -> bool:
    """Whether, in some column, each is the sum of the group above or below it, or of all."""
    for values in numbers if rows else ():
        others = np.nan_to_num(values)
        others[rows] = 0
        groups = np.add.reduceat(others, [0, *rows])
        sums = np.array([groups[:-1], groups[1:], np.full(len(rows), others.sum())])
        terms = np.add.reduceat(others != 0, [0, *rows], dtype=np.intp)
        several = np.array([terms[:-1], terms[1:], np.full(len(rows), terms.sum())]) > 1
        equal = _equal(sums, values[rows])
        # A row may well equal the one beside it.
        if equal.any(axis=0).all() and (equal & several).any():
            return True
    return False


def _last_row_sums_up(grid: Grid, numbers: Sequence[Array]) -> bool:
    """Whatever its label: sums in every column that it fills, or means below a blank line."""
    filled = [values for values in numbers if not np.isnan(values[-1])]
    if len(grid.lines) < FEWEST_ROWS_WITHOUT_LABEL or not filled:
        return False
    set_apart = grid.lines[-1] - grid.lines[-2] > grid.lines[-2] - grid.lines[-3]
    for values in filled:
        above = values[:-1][~np.isnan(values[:-1])]
        is_sum = np.count_nonzero(above) > 2 and _equal(above.sum(), values[-1])
        if not (is_sum or (set_apart and len(above) and _equal(above.mean(), values[-1]))):
            return False
    # One column beside labels could add up by chance.
    return len(filled) > 1 or len(filled) < len(numbers) or len(grid.lines) > 20


def _equal(sums: Array, values: Array) -> Array:
    return np.isclose(sums, values, rtol=1e-4, atol=0)
