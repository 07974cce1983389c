"""The data as a page draws it. This needs no network, so it also serves previews."""

from typing import Any

import numpy as np

from descentlab.data.prepare import Prepared, Rows
from descentlab.experiments.grid import Grid

MOST_POINTS = 2000  # of each part


def shown(rows: Rows) -> slice:
    """Which of a part's rows are drawn."""
    return slice(None, None, -(-len(rows) // MOST_POINTS))


def describe_points(data: Prepared) -> dict[str, Any]:
    """Inputs (if at most two) and each row's class index or first target, in the user's units."""
    encoding, grid = data.encoding, Grid.of(data)

    def part(rows: Rows) -> dict[str, Any]:
        index, y = rows.index[shown(rows)], rows.y[shown(rows)]
        x = {"x": data.samples.x[index].astype(np.float64)} if grid else {}
        y = y if encoding.classes else encoding.target_units(y)[:, 0]
        return {**x, "y": y.astype(np.float64), "index": index.astype(np.int32)}

    return {
        "task": encoding.task,
        "classes": encoding.classes,
        "input_names": encoding.number_names,
        "feature_names": encoding.input_names,
        "target_names": encoding.targets,
        "sizes": data.sizes,
        "total": len(data.samples.x),
        "bounds": grid.bounds if grid else None,
        "notes": list(data.samples.notes),
        "parts": {name: part(rows) for name, rows in data.parts.items()},
    }
