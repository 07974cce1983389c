"""A data frame's columns, taken as they are: only the user's `types` and `missing` change one."""

from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from descentlab.data.cells import Notation, days, gap_numbers, quoted
from descentlab.data.samples import Array, is_gap
from descentlab.data.tables import profile
from descentlab.data.tables.columns import typed_columns
from descentlab.data.tables.profile import PREVIEW_ROWS, Typed
from descentlab.data.tables.raw import JOINT, Cells, RawTable, as_cell
from descentlab.spec.base import MAX_MAGNITUDE
from descentlab.spec.data import ColumnType, Reading


def typed_values(name: str, heading: str, column: Any, reading: Reading) -> Typed:
    chosen = reading.types.get(name)
    is_categorical = str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum"))
    declared: ColumnType | None = "category" if is_categorical else None
    # NumPy would make words of the numbers among a list's words.
    cells = np.asarray(column) if hasattr(column, "dtype") else np.fromiter(column, object)
    # As floats, long identifiers would fall together.
    is_long = cells.dtype.kind in "iu" and cells.max() > 2**53
    is_inexact = is_long and len(np.unique(cells.astype(np.float64))) < len(np.unique(cells))
    if cells.dtype.kind in "iuf" and not is_inexact and chosen not in ("text", "date"):
        return _numbers(name, heading, cells.astype(np.float64), reading, declared)
    if cells.dtype.kind in "Mm":
        cells = cells.astype(f"{cells.dtype.kind}8[us]")
    gaps = {"", *(reading.missing or ())}
    given = [
        None if is_gap(cell) or (isinstance(cell, str) and cell in gaps) else cell
        for cell in cells.tolist()
    ]
    kinds = set(map(type, given)) - {type(None)}

    def all_are(*wanted: type) -> bool:
        return all(issubclass(kind, wanted) for kind in kinds)

    if kinds and all_are(date, time, timedelta) and chosen in (None, "date"):
        values = np.array([np.nan if cell is None else days(cell) for cell in given])
        typed = profile.dates(name, values, given[:PREVIEW_ROWS])
        typed = typed.having(notation=Notation(dates=True))
        return typed.having(type="number", notation=None) if all_are(timedelta) else typed
    is_inexact = any(type(cell) is int and abs(cell) > 2**53 for cell in given)
    are_truths = bool(kinds) and all_are(bool, np.bool_)
    are_numbers = all_are(Real, Decimal, np.bool_)
    if are_numbers and (chosen == "number" or not (are_truths or is_inexact or chosen == "text")):
        return _numbers(name, heading, np.array(given, np.float64), reading, declared)
    if chosen in ("number", "date"):
        raw = {name: Cells(heading, JOINT.join(map(as_cell, given)))}
        return next(typed_columns(RawTable("columns", raw, range(1, len(given) + 1), reading)))
    spell = bool if are_truths else str
    places, words = profile.distinct([None if cell is None else spell(cell) for cell in given])
    typed = profile.labels(name, heading, places, words, chosen, declared)
    typed = typed.having(notation=Notation(missing=reading.missing or []))
    if not (are_numbers or chosen or declared) and any(issubclass(k, Real) for k in kinds):
        word = next(cell for cell in given if not isinstance(cell, Real | Decimal | None))
        return typed.doubted(
            f"{name!r} holds numbers, but also {quoted(str(word))}. List that in reading.missing "
            "if it is a gap, or set the column's type to number or category.",
            "types",
        )
    return typed


def _numbers(
    name: str, heading: str, values: Array, reading: Reading, declared: ColumnType | None
) -> Typed:
    chosen = reading.types.get(name)
    too_large = np.abs(values) > MAX_MAGNITUDE
    values[too_large | np.isin(values, gap_numbers(reading.missing))] = np.nan
    if (chosen or declared) == "category":
        typed = profile.numbers_as_categories(name, heading, values, chosen)
    else:
        typed = profile.numbers(name, heading, values, declared=chosen == "number")
    typed = typed.having(notation=Notation(missing=reading.missing) if reading.missing else None)
    if too_large.any() and not chosen:
        return typed.doubted(
            f"{name!r} has a number beyond ±{MAX_MAGNITUDE:g} in row {too_large.argmax() + 1:,}. "
            "Mend it, or make such cells gaps by setting the column's type to number.",
            "types",
        )
    return typed
