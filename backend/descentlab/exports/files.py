"""The files that a result can be exported as."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice

import orjson

from descentlab.experiments.csv_text import csv_text
from descentlab.experiments.study import Cell, Json
from descentlab.experiments.sweep.tables import cell_row, curve, curve_rows
from descentlab.exports.offered import Export, check_offered
from descentlab.exports.saved import Saved
from descentlab.exports.script import script
from descentlab.spec.refusal import Refusal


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
