"""How the network bends space: a grid and the training points, carried through each layer."""

from typing import Literal

import numpy as np

from descentlab.data.samples import Array, Label
from descentlab.engine.network import LayerParameters
from descentlab.experiments.run import Run
from descentlab.experiments.views.frames import Grid, sample
from descentlab.wire import Answer, EpochAnswer, Real, Vector

LINES, LINE_POINTS = 13, 49  # each way; the lines cross at their own points
MOST_POINTS = 400
FAR = 1e30  # leaves a projection room within float32
MOST_WORK = 2e9  # parameters × grid points
Projection = Literal["exact", "readout", "principal"]


class Stage(Answer):
    """A layer's activations, laid on a plane."""

    name: str
    units: int
    view: Projection
    """The axes: the units, the output's direction and one more, or the two of most spread."""
    kept: Real
    """The share of the points' variance that the plane shows."""
    places: Vector
    """Across and up, in turn, for each point and then for each of the lines' points."""
    boundary: list[Real] | None
    """(u, v, c): a lone class output's z is u·across + v·up + c."""


class BentSpace(EpochAnswer):
    classes: list[Label] | None
    y: Vector
    """Each point's class index, or its first target in the network's units."""
    lines: list[int]
    """How many lines the grid has, and how many points each."""
    stages: list[Stage]


def bent_space(run: Run) -> BentSpace:
    network, data = run.model.network, run.setup.data
    rows, grid = sample(data.train, network, MOST_POINTS), Grid.of(data)
    if network.architecture.length * 2 * LINES * LINE_POINTS > MOST_WORK:
        grid = None
    lines = _lines(grid) if grid else np.empty((0, LINE_POINTS, 0))
    inputs = rows.x
    if grid:
        inputs = np.vstack([inputs, data.encoding.inputs(lines.reshape(-1, grid.dimensions))])
    traces = network.trace(inputs)[:-1]
    named = [(f"Layer {n}" if n else "Input", trace.a) for n, trace in enumerate(traces)]
    if grid and (data.encoding.features or network.input_norm):
        places = np.nan_to_num(data.samples.x[rows.index]), lines.reshape(-1, grid.dimensions)
        name = "Features" if data.encoding.features else "Normalised"
        named[:1] = [("Input", np.vstack(places)), (name, traces[0].a)]

    stages = []
    previous = None
    for name, a in named:
        values = np.nan_to_num(a.astype(np.float64), posinf=0, neginf=0).clip(-FAR, FAR)
        reader = network.layers[-1] if name == named[-1][0] else None
        stage = _flatten(name, values, len(rows), previous, reader)
        previous = stage["places"]
        stage["places"] = previous.astype(np.float32).ravel()
        if data.encoding.classes is None:
            stage["boundary"] = None
        stages.append(stage)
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
    name: str, values: Array, points: int, previous: Array | None, reader: LayerParameters | None
) -> Stage:
    """`reader` is the output layer, if it is the next. The `places` are still rows × 2."""
    units = values.shape[1]
    centred = values[:points] - values[:points].mean(axis=0)
    lone = reader if reader and len(reader.bias) == 1 and reader.weight.any() else None
    view: Projection
    if units <= 2:
        view, basis = "exact", np.eye(units, 2)
    elif lone:
        # The one direction that the output reads must not be projected away.
        read = lone.weight[0].astype(np.float64)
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
    if lone:
        slopes = lone.weight_scale * lone.weight[0] @ basis
        boundary = [*slopes.tolist(), lone.bias_scale * float(lone.bias[0])]
    return {
        "name": name,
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
