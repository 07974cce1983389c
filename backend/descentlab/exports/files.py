"""The files that a result can be exported as."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import orjson

from descentlab.data.library import Library
from descentlab.experiments.kinds import Export, check_offered
from descentlab.experiments.study import Cell
from descentlab.experiments.sweep.summary import cell_row, curve, curve_rows
from descentlab.exports.saved import Saved
from descentlab.exports.script import script
from descentlab.spec.job import JOB_SPEC
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

if TYPE_CHECKING:
    from descentlab.experiments.run import Run


def cells_of(saved: Saved) -> list[Cell]:
    records, arrays = saved.result["cells"], saved.cell_arrays
    return [Cell(record["index"], record, arrays.get(record["index"], {})) for record in records]


def cells_with_curves(saved: Saved) -> list[Cell]:
    if saved.lacks_cell_arrays:
        raise Refusal("JSON leaves a sweep's curves out. Save it as .safetensors to keep them.")
    return cells_of(saved)


def history_rows(saved: Saved) -> Iterator[Json]:
    history = saved.result["history"]
    table = enumerate(zip(*(column.tolist() for column in history.values()), strict=True))
    return ({"epoch": epoch, **dict(zip(history, row, strict=True))} for epoch, row in table)


def cell_rows(saved: Saved) -> list[Json]:
    return list(map(cell_row if saved.spec.kind == "sweep" else _flat, saved.result["cells"]))


def _table(rows: Iterator[Json]) -> bytes:
    """For many rows with the same keys, which need not all be held at once."""
    first = list(islice(rows, 1))
    return csv_text(chain(first, rows), list(first[0]) if first else []).encode()


def _flat(record: Mapping[str, object]) -> Json:
    """`test_mse: {network: 1}` becomes `test_mse_network: 1`."""
    row: Json = {}
    for name, value in record.items():
        if isinstance(value, dict):
            row |= {f"{name}_{inner}": each for inner, each in value.items()}
        else:
            row[name] = value
    return row


def _curve(cell: Cell) -> bytes:
    return orjson.dumps(curve(cell))


def _spec(saved: Saved) -> bytes:
    if saved.is_custom:
        raise Refusal("A spec cannot describe a custom network. Save the whole result instead.")
    return orjson.dumps(saved.settings, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


_WRITERS: dict[Export, Callable[[Saved], bytes]] = {
    "spec.json": _spec,
    "result.json": Saved.to_json,
    "result.safetensors": Saved.to_safetensors,
    "history.csv": lambda saved: _table(history_rows(saved)),
    "curves.csv": lambda saved: _table(curve_rows(cells_with_curves(saved))),
    "curves.json": lambda saved: b"[%b]" % b",".join(map(_curve, cells_with_curves(saved))),
    "cells.csv": lambda saved: csv_text(cell_rows(saved)).encode(),
    "predict.py": lambda saved: script(saved).encode(),
}


def exported(saved: Saved, export: Export) -> bytes:
    check_offered(saved.spec.kind, export)
    return _WRITERS[export](saved)


def csv_text(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> str:
    """By default the columns are the keys of all rows. A number that is not finite is a gap."""
    if columns is None:
        rows = list(rows)
        columns = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def with_model(run: "Run", result: Json, export: Export) -> bytes:
    from descentlab.exports.saved import saved_run

    return exported(saved_run(run, result), export)


def without_model(
    _: Library, spec_json: bytes, result: Json, cells: Sequence[Cell], export: Export
) -> bytes:
    arrays = {cell.index: cell.arrays for cell in cells if cell.arrays}
    return exported(Saved(JOB_SPEC.validate_json(spec_json), result, cell_arrays=arrays), export)
