"""How the network bends space: a grid and the training points, carried through each layer."""

from typing import Any

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.network import LayerParameters
from descentlab.experiments.run import Run
from descentlab.experiments.views.inspection import sample
from descentlab.experiments.views.points import Grid

LINES, LINE_POINTS = 13, 49  # each way; the lines cross at their own points
MOST_POINTS = 400
FAR = 1e30  # leaves a projection room within float32
MOST_WORK = 2e9  # parameters × grid points


def bent_space(run: Run) -> dict[str, Any]:
    """Each stage has the plane's coordinates of the points, and then of the grid's lines."""
    network, data = run.model.network, run.setup.data
    rows, grid = sample(data.train, network, MOST_POINTS), Grid.of(data)
    if network.architecture.length * 2 * LINES * LINE_POINTS > MOST_WORK:
        grid = None
    lines = _lines(grid) if grid else np.empty((0, LINE_POINTS, 0))
    inputs = rows.x
    if grid:
        inputs = np.vstack([inputs, data.encoding.inputs(lines.reshape(-1, grid.dimensions))])
    traces = network.trace(inputs)[:-1]
    named = [(f"Layer {number}", trace.a) for number, trace in enumerate(traces)]
    if grid and (data.encoding.features or network.input_norm):
        places = np.nan_to_num(data.samples.x[rows.index]), lines.reshape(-1, grid.dimensions)
        name = "Features" if data.encoding.features else "Normalised"
        named[:1] = [("Input", np.vstack(places)), (name, traces[0].a)]
    else:
        named[0] = "Input", traces[0].a

    stages: list[dict[str, Any]] = []
    previous = None
    for name, a in named:
        values = np.nan_to_num(a.astype(np.float64), posinf=0, neginf=0).clip(-FAR, FAR)
        reader = network.layers[-1] if name == named[-1][0] else None
        stage = _flatten(values, len(rows), previous, reader)
        previous = stage["places"]
        if data.encoding.classes is None:
            stage["boundary"] = None
        stages.append(stage | {"name": name, "places": previous.astype(np.float32).ravel()})
    return {
        "epoch": run.epoch,
        "classes": data.encoding.classes,
        "y": (rows.y if data.encoding.classes else rows.y[:, 0]).astype(np.float64),
        "lines": list(lines.shape[:2]),
        "stages": stages,
    }


def _lines(grid: Grid) -> Array:
    """Lines × points × inputs, in the user's units."""
    if grid.dimensions == 1:
        return grid.points(4 * LINE_POINTS)[None]
    mesh = grid.points(LINE_POINTS).reshape(LINE_POINTS, LINE_POINTS, 2)
    every = (LINE_POINTS - 1) // (LINES - 1)
    return np.concatenate([mesh[::every], mesh[:, ::every].swapaxes(0, 1)])


def _flatten(
    values: Array, points: int, previous: Array | None, reader: LayerParameters | None
) -> dict[str, Any]:
    """A layer on the plane. `reader` is the output layer, if it is the next.

    `boundary` is (u, v, c): a lone output's z is u·across + v·up + c.
    """
    units = values.shape[1]
    centred = values[:points] - values[:points].mean(axis=0)
    lone = reader is not None and len(reader.bias) == 1 and bool(reader.weight.any())
    if units <= 2:
        view, basis = "exact", np.eye(units, 2)
    elif reader is not None and lone:
        # The one direction that the output reads must not be projected away.
        read = reader.weight[0].astype(np.float64)
        read /= np.linalg.norm(read)
        rest = _main_directions(centred - np.outer(centred @ read, read))[:, 0]
        rest -= read * (read @ rest)
        if previous is not None and (centred @ rest) @ previous[:points, 1] < 0:
            rest = -rest
        view, basis = "readout", np.column_stack([read, rest])
    else:
        view, basis = "principal", _main_directions(centred)
        if previous is not None:
            # Turned to lie most like the layer before, so that only real bending moves.
            left, _, right = np.linalg.svd((centred @ basis).T @ previous[:points])
            basis = basis @ left @ right
    spread = np.square(centred).sum()
    boundary = None
    if reader is not None and lone:
        slopes = reader.weight_scale * reader.weight[0] @ basis
        boundary = [*slopes.tolist(), reader.bias_scale * float(reader.bias[0])]
    return {
        "units": units,
        "view": view,
        "kept": float(np.square(centred @ basis).sum() / spread) if spread else 1.0,
        "places": values @ basis,
        "boundary": boundary,
    }


def _main_directions(centred: Array) -> Array:
    """The two directions along which the rows spread most, as columns of a fixed sign."""
    rows, units = centred.shape
    if units <= rows:
        directions = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    else:
        directions = np.zeros((units, 2))
        directions[:, :rows] = centred.T @ np.linalg.eigh(centred @ centred.T)[1][:, :-3:-1]
        directions = np.linalg.qr(directions)[0]
    return np.asarray(directions * np.where(directions.sum(axis=0) < 0, -1, 1))
