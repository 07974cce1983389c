"""The files that a result can be exported as."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import orjson

from descentlab.experiments.kinds import Export, check_offered, study_class
from descentlab.experiments.run import Run
from descentlab.experiments.sweep.summary import cell_history
from descentlab.exports.saved import Saved
from descentlab.exports.script import script
from descentlab.spec.refusal import Refusal
from descentlab.wire import Json, to_json

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_SIGNED_NUMBER = re.compile(r" *[-+]\$?[\d.,]*([eE][-+]?\d+)?%?")


def history_rows(saved: Saved) -> Iterator[Json]:
    history = saved.result["history"]
    table = enumerate(zip(*(column.tolist() for column in history.values()), strict=True))
    return ({"epoch": epoch, **dict(zip(history, row, strict=True))} for epoch, row in table)


def cell_rows(saved: Saved) -> list[Json]:
    return list(map(study_class(saved.spec.kind).cell_row, saved.result["cells"]))


def _curve_rows(saved: Saved) -> Iterator[Json]:
    """A row for each cell and scored epoch."""
    for one in map(cell_history, saved.cells()):
        name = {"cell": one["index"], **one["at"], "trial": one["trial"], "status": one["status"]}
        columns = (column.tolist() for column in one["history"].values())
        for epoch, *scores in zip(one["epochs"], *columns, strict=True):
            yield {**name, "epoch": epoch, **dict(zip(one["history"], scores, strict=True))}


def _table(rows: Iterator[Json], sample: int | None = 1) -> bytes:
    """CSV, with a gap for a number that is not finite. The columns are the keys of the first
    `sample` rows (of all, for None), so that the rest need not be held at once."""
    first = list(islice(rows, sample))
    columns = list(dict.fromkeys(name for row in first for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(safe_cell, columns))
    writer.writerows([safe_cell(row.get(name)) for name in columns] for row in chain(first, rows))
    return text.getvalue().encode()


def safe_cell(value: Any) -> Any:
    """What a spreadsheet will not run as a formula."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return value if _SIGNED_NUMBER.fullmatch(value) else f"'{value}"
    return value


def _spec(saved: Saved) -> bytes:
    if saved.is_custom:
        raise Refusal("A spec cannot describe a custom network. Save the whole result instead.")
    return orjson.dumps(saved.settings, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _script(saved: Saved) -> bytes:
    if saved.is_custom:
        raise Refusal("Only a training run of a dense network can be exported as a script.")
    return script(saved.model(), saved.result).encode()


_WRITERS: dict[Export, Callable[[Saved], bytes]] = {
    "spec.json": _spec,
    "result.json": Saved.to_json,
    "result.safetensors": Saved.to_safetensors,
    "history.csv": lambda saved: _table(history_rows(saved)),
    "curves.csv": lambda saved: _table(_curve_rows(saved)),
    "curves.json": lambda saved: to_json(list(map(cell_history, saved.cells()))),
    "cells.csv": lambda saved: _table(iter(cell_rows(saved)), sample=None),
    "predict.py": _script,
}


def exported(saved: Saved, export: Export) -> bytes:
    check_offered(saved.spec.kind, export)
    return _WRITERS[export](saved)


def exported_run(run: Run, result: Json, export: Export) -> bytes:
    return exported(Saved.of_run(run, result), export)
