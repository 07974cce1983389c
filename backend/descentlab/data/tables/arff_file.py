"""Weka's ARFF, which declares its columns' types."""

import re
from collections.abc import Iterator

import arff

from descentlab.data.tables.cells import Grid, as_cell, quoted
from descentlab.data.tables.delimited import lines_of
from descentlab.data.tables.gather import joined_columns
from descentlab.data.tables.limits import check_shape
from descentlab.spec.refusal import Refusal
from descentlab.spec.stored import ColumnType, Reading

_START = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
# liac-arff knows no dates, and would cut 2.5 to 2 in an `integer` column.
_RETYPED = re.compile(r"(@attribute (?:'.*?'|\".*?\"|\S+)\s+)(?:(date)\b.*|integer\s*)$", re.I)
_TYPES: dict[str, ColumnType] = {"NUMERIC": "number", "REAL": "number"}


def is_arff(text: bytes) -> bool:
    return _START.match(text) is not None


def arff_grid(text: bytes, reading: Reading) -> Grid:
    number, line = 0, ""

    def lines() -> Iterator[str]:
        nonlocal number, line
        for raw in lines_of(text):
            number, line = number + 1, raw.strip()
            yield _declaration(line) if line.startswith("@") else line

    try:
        table = arff.load(lines(), return_type=arff.DENSE_GEN)
        names, kinds = zip(*table["attributes"], strict=True)
        check_shape(1, len(names))
        rows = ((number, list(map(as_cell, row))) for row in table["data"])
        columns, places = joined_columns(rows, len(names))
    except Refusal:
        raise
    except (arff.ArffException, ValueError, IndexError):
        raise Refusal(
            f"Line {number:,} ({quoted(line)}) is not valid ARFF, or does not fit the declared "
            "attributes. Mend it, or save the table as CSV."
        ) from None
    declared: dict[int, ColumnType] = {
        index: "category" if isinstance(kind, list) else _TYPES[kind]
        for index, kind in enumerate(kinds)
        if kind != "STRING"
    }
    found = Reading(header=True, types=reading.types)
    return Grid("arff", list(names), columns, places, found, declared=declared)


def _declaration(line: str) -> str:
    spaced = " ".join(line.split(maxsplit=1))
    return _RETYPED.sub(lambda match: match[1] + ("string" if match[2] else "numeric"), spaced)
