"""A frame: one epoch of a run as a page draws it, in under 256 KB."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Literal, NotRequired

import numpy as np

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.fitted import FittedModel, chosen_classes, outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.views.model import confusion
from descentlab.experiments.views.points import Bounds, Grid, shown
from descentlab.wire import Answer, EpochAnswer, Matrix, Real, Tensor, Vector

SURFACE_SIDE, CURVE_POINTS, UNIT_SIDE = 100, 200, 25
MOST_SURFACE_BYTES = 80_000
MOST_WEIGHT_BYTES = 88_000
MOST_LAYER_HEATMAPS, MOST_HEATMAPS = 16, 96
MOST_CONFUSED_CLASSES = 30
# Parameters × rows that one picture may cost: about 10 ms.
MOST_WORK = 1e9


class ThinnedLayer(Answer):
    weight: Matrix
    bias: Vector
    shape: list[int]
    """The whole layer's outputs and inputs."""
    step: list[int]
    """A large layer keeps every `step`-th row and column."""


class Surface(Answer):
    """The outputs over a grid on which x₁ runs fastest, and x₂ upwards."""

    shape: list[int]
    bounds: Bounds
    range: list[Real]
    values: Tensor
    """With one input, numbers in the user's units. With two, bytes that run across `range`."""


class Heatmaps(Answer):
    shape: list[int]
    scale: Vector
    values: Tensor
    """For each unit, bytes of 128 + 127 a / `scale` over the grid."""


class Frame(EpochAnswer):
    type: Literal["frame"]
    metrics: dict[str, Real]
    weights: list[ThinnedLayer]
    confusion: NotRequired[dict[str, list[list[int]]]]
    """For each part that is quick to score: counts, with a row for each true class."""
    predicted: NotRequired[dict[str, Vector]]
    """For each part's drawn points, in a regression that has no `surface`."""
    surface: NotRequired[Surface]
    """Only for one or two inputs."""
    units: NotRequired[list[Heatmaps | None]]
    """Each layer's a, from the inputs on; null for a wide layer."""


def frame(run: Run, units: bool = False) -> Frame:
    model, data = run.model, run.setup.data
    built: Frame = {
        "type": "frame",
        "epoch": run.epoch,
        "metrics": run.metrics,
        "weights": _weights(model.network),
    }
    if classes := data.encoding.classes:
        built["confusion"] = _confusions(model.network, data, len(classes))
    if grid := Grid.of(data):
        built["surface"] = surface(model, grid)
        if units:
            built["units"] = unit_heatmaps(model, grid)
    elif not classes:
        built["predicted"] = {
            name: data.encoding.target_units(model.outputs(rows.x[shown(rows)]))[:, 0].copy()
            for name, rows in data.parts.items()
        }
    return built


def _confusions(network: Network, data: Prepared, classes: int) -> dict[str, list[list[int]]]:
    return {
        name: confusion(rows.y, chosen_classes(network.logits(rows.x)), classes).tolist()
        for name, rows in data.parts.items()
        if classes <= MOST_CONFUSED_CLASSES and len(rows) * network.architecture.length <= MOST_WORK
    }


def _weights(network: Network) -> list[ThinnedLayer]:
    """Small layers go whole. The rest share what is left, and skip rows and columns to fit."""
    left = MOST_WEIGHT_BYTES // network.parameters.itemsize
    thinned: dict[int, ThinnedLayer] = {}
    by_size = sorted(enumerate(network.layers), key=lambda entry: entry[1].weight.size)
    for done, (index, layer) in enumerate(by_size):
        share = left // (len(by_size) - done)
        rows, columns = layer.weight.shape
        down = across = 1
        while (size := -(-rows // down) * (-(-columns // across) + 1)) > share:
            if rows / down > columns / across:
                down += 1
            else:
                across += 1
        left -= size
        thinned[index] = {
            "weight": layer.weight[::down, ::across].copy(),
            "bias": layer.bias[::down].copy(),
            "shape": [rows, columns],
            "step": [down, across],
        }
    return [thinned[index] for index in range(len(thinned))]


def surface(model: FittedModel, grid: Grid) -> Surface:
    architecture = model.network.architecture
    most_points = min(MOST_SURFACE_BYTES / architecture.outputs, MOST_WORK / architecture.length)
    if grid.dimensions == 1:
        side = max(min(CURVE_POINTS, int(most_points / 8)), 8)
    else:
        side = max(min(SURFACE_SIDE, math.isqrt(int(most_points))), 8)
    values = model.outputs(grid.inputs(side))
    low, high = 0.0, 1.0
    if model.encoding.classes is None:
        values = np.nan_to_num(model.encoding.target_units(values), posinf=0, neginf=0)
        low, high = float(values.min()), float(values.max())
    if grid.dimensions == 2:
        values = _as_bytes(values - low, 255 / ((high - low) or 1), 0.5)
    shape = [*grid.shape(side), architecture.outputs]
    values = np.ascontiguousarray(values).reshape(shape)
    return {"shape": shape, "bounds": grid.bounds, "range": [low, high], "values": values}


def unit_heatmaps(model: FittedModel, grid: Grid) -> list[Heatmaps | None]:
    network = model.network
    wanted, left = [], MOST_HEATMAPS
    for size in network.architecture.sizes:
        wanted.append(size <= min(MOST_LAYER_HEATMAPS, left))
        left -= size * wanted[-1]
    if not any(wanted) or network.architecture.length * UNIT_SIDE**2 > MOST_WORK:
        return [None] * len(wanted)
    *inner, last = (layer.a for layer in network.trace(grid.inputs(UNIT_SIDE)))
    layers = [*inner, outputs_of(last, model.objective)]
    heatmaps = _heatmaps([a for a, want in zip(layers, wanted, strict=True) if want], grid)
    return [next(heatmaps) if want else None for want in wanted]


def _heatmaps(layers: list[Array], grid: Grid) -> Iterator[Heatmaps]:
    # All the layers at once, since NumPy's calls cost more than their arithmetic here.
    by_unit = np.empty((sum(a.shape[1] for a in layers), len(layers[0])), layers[0].dtype)
    np.concatenate([a.T for a in layers], out=by_unit)
    scale = np.abs(by_unit).max(axis=1)
    values = _as_bytes(by_unit, 127 / np.maximum(scale, 1e-30)[:, None], 128.5)
    for start, end in pairwise(accumulate((a.shape[1] for a in layers), initial=0)):
        shape = [end - start, *grid.shape(UNIT_SIDE)]
        yield {
            "shape": shape,
            "scale": scale[start:end],
            "values": values[start:end].reshape(shape),
        }


def _as_bytes(values: Array, factor: Array | float, shift: float) -> Array:
    # A network on the brink of diverging overflows off the data.
    with np.errstate(invalid="ignore"):
        return np.asarray(values * factor + shift).astype(np.uint8)
