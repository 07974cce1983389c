"""A file of new rows as CSV, with a model's prediction beside each."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from descentlab.data.rows import FIELD
from descentlab.data.tables.raw import JOINT, unique_names
from descentlab.data.tables.read import cells_of_file, rows_of_cells
from descentlab.data.tables.table import check_shape
from descentlab.experiments.fitted import Predictions
from descentlab.experiments.run import Run
from descentlab.exports.files import safe_cell
from descentlab.spec.data import Reading
from descentlab.spec.refusal import Refusal

_CELL = re.compile(f"([^{JOINT}]*){JOINT}")


def write_predictions(run: Run, kept: bool, source: Path, reading: Reading, out: Path) -> None:
    """`reading` is what the run's table was given."""
    model = run.kept if kept else run.model
    try:
        raw = cells_of_file(source, model.encoding, reading)
        rows = len(raw.lines)
        check_shape(rows, len(raw.columns), rows * max(run.setup.inputs, run.setup.outputs))
        added = _columns(model.predict(rows_of_cells(raw, model.encoding)), model.encoding.targets)
    except Refusal as refusal:
        message = refusal.message.replace("null for a gap", "an empty cell for a gap")
        raise Refusal(
            message, "file" if refusal.field in (FIELD, None) else refusal.field
        ) from None
    # A column is split as it is written, since all its cells at once would take ten times the room.
    own = [(cell[1] for cell in _CELL.finditer(c.joined + JOINT)) for c in raw.columns.values()]
    names, columns = zip(*added, strict=True)
    with out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe_cell, unique_names([*raw.columns, *names])))
        writer.writerows(map(safe_cell, row) for row in zip(*own, *columns, strict=True))


def _columns(answer: Predictions, targets: list[str]) -> Iterator[tuple[str, Iterable[Any]]]:
    if "classes" not in answer:
        numbers = np.reshape(answer["predictions"], (-1, len(targets)))
        yield from zip((f"predicted_{name}" for name in targets), numbers.T, strict=True)
        return
    yield f"predicted_{targets[0]}", answer["predictions"]
    names = (f"probability_{label}" for label in answer["classes"])
    yield from zip(names, np.transpose(answer["probabilities"]), strict=True)
