"""The arrays that the page draws for one network. Those that change have a row a snapshot."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.run import Run
from descentlab.experiments.setup import Setup
from descentlab.experiments.views.points import Grid
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, Schedule, Spectrum
from descentlab.wire import Answer, Matrix, Tensor, Vector

CURVE_POINTS = 160
PLANE_SIDE = 40
PLANE_VALUES = 10_000  # many outputs get a coarser plane
MOST_ROWS = 300
MATRIX_ROWS = 100
DIRECTIONS = 120
BAND_STDS = 2


class Picture(Answer, total=False):
    """Fits are snapshots × the probe's shape × outputs. Only some models have the limit's keys."""

    epochs: Vector
    steps: Vector
    network: Tensor
    linearized: Tensor
    infinite: Tensor
    band_low: Tensor
    band_high: Tensor
    directions: Vector
    """The ranks of the `eigenvalues` that are shown."""
    eigenvalues: Vector
    infinite_directions: Vector
    infinite_eigenvalues: Vector
    linearized_learnt: Matrix
    """The share of each direction's error that is gone: snapshots × directions."""
    network_learnt: Matrix
    kernel_before: Matrix
    kernel_after: Matrix
    kernel_infinite: Matrix


def evenly(count: int, most: int) -> slice:
    return slice(None, None, -(-count // most))


@dataclass(frozen=True, eq=False)
class Probe:
    """Where the fits are drawn: along one input, across two, or else on some held-out rows."""

    setup: Setup
    x: Array
    shape: list[int]  # of the grid, or the number of rows
    labels: Array | None = None  # of rows, where there is no grid

    @classmethod
    def of(cls, setup: Setup) -> Self:
        if grid := Grid.of(setup.data):
            side = min(PLANE_SIDE, math.isqrt(PLANE_VALUES // setup.outputs))
            side = CURVE_POINTS if grid.dimensions == 1 else side
            return cls(setup, grid.inputs(side), grid.shape(side))
        rows = setup.data.test if len(setup.data.test) else setup.data.train
        chosen = evenly(len(rows), MOST_ROWS)
        return cls(setup, rows.x[chosen], [len(rows.y[chosen])], rows.y[chosen])

    @property
    def is_curve(self) -> bool:
        return self.labels is None and len(self.shape) == 1

    def drawn(self, outputs: Array) -> Array:
        """Steps × rows × outputs, as steps × `shape` × what is drawn, in the page's units.

        That is the first target in the user's units, or class scores whose targets are 0 and 1.
        On rows, only the score of each row's own class is kept.
        """
        encoding, count = self.setup.data.encoding, self.setup.outputs
        with np.errstate(over="ignore", invalid="ignore"):
            if encoding.classes is None:
                values = encoding.target_units(outputs)[..., :1]
            else:
                values = (outputs + 1) / 2 if count == 1 else outputs + 1 / count
            if values.shape[-1] > 1 and self.labels is not None:
                values = np.take_along_axis(values, self.labels[None, :, None], axis=2)
            return values.reshape(len(values), *self.shape, values.shape[-1]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Trained:
    run: Run
    epochs: Array  # of the snapshots; the last is where the run ended
    outputs: list[Array]  # for each watched set of rows: snapshots × rows × outputs


def network_picture(
    probe: Probe, trained: Trained, fit: Linearisation, schedule: Schedule, end_kernel: Array | None
) -> dict[str, Array]:
    on_probe, on_train = trained.outputs
    directions = _directions(fit.spectrum)
    basis = fit.spectrum.eigenvectors[:, directions]
    with np.errstate(over="ignore", invalid="ignore"):
        errors = (fit.y - on_train).reshape(len(on_train), -1) @ basis
        network_learnt = 1 - np.divide(
            errors, errors[0], np.full_like(errors, np.nan), where=errors[0] != 0
        )
    kernels = {"kernel_before": fit.kernel, "kernel_after": end_kernel}
    picture = {
        "epochs": trained.epochs,
        "steps": schedule.steps,
        "network": probe.drawn(on_probe),
        "linearized": probe.drawn(fit.predict(probe.x, schedule=schedule).descent),
        "directions": directions + 1,
        "eigenvalues": fit.spectrum.eigenvalues[directions],
        "linearized_learnt": fit.spectrum.learnt(*schedule)[directions].T,
        "network_learnt": network_learnt,
        **{name: _matrix(probe, k) for name, k in kernels.items() if k is not None},
    }
    return {name: np.ascontiguousarray(array) for name, array in picture.items()}


def limit_picture(probe: Probe, limit: InfiniteLimit, schedule: Schedule) -> dict[str, Array]:
    mean = limit.predict(probe.x, schedule=schedule).descent
    # With k outputs, each of the limit's eigenvalues stands for k equal ones.
    directions, outputs = _directions(limit.spectrum), probe.setup.outputs
    picture = {
        "infinite": probe.drawn(mean),
        "infinite_directions": directions * outputs + 1,
        "infinite_eigenvalues": limit.spectrum.eigenvalues[directions],
        "kernel_infinite": _matrix(probe, limit.kernels.ntk),
    }
    if probe.is_curve:
        with np.errstate(over="ignore", invalid="ignore"):
            reach = BAND_STDS * limit.spread(probe.x, schedule)[:, :, None]
            picture["band_low"], picture["band_high"] = (
                probe.drawn(mean - reach),
                probe.drawn(mean + reach),
            )
    return {name: np.ascontiguousarray(array) for name, array in picture.items()}


def over_outputs(kernel: Array, rows: int) -> Array:
    """One number for each pair of rows: the mean of K between an output and itself."""
    outputs = len(kernel) // rows
    return np.asarray(np.einsum("ioko->ik", kernel.reshape(rows, outputs, -1, outputs)) / outputs)


def _directions(spectrum: Spectrum) -> Array:
    """The eigen-directions that are shown: all of a few, and log-spaced ones of many."""
    if spectrum.rank <= DIRECTIONS:
        return np.arange(spectrum.rank)
    return np.unique(np.geomspace(1, spectrum.rank, DIRECTIONS).round().astype(np.int64) - 1)


def _matrix(probe: Probe, kernel: Array) -> Array:
    """Some training rows, ordered by a lone input or else by target, so that structure shows."""
    data = probe.setup.data
    first = data.samples.x[data.train.index, 0]
    key = first if probe.is_curve else data.train.y.reshape(len(first), -1)[:, 0]
    order = np.lexsort([first, key])[evenly(len(first), MATRIX_ROWS)]
    return np.asarray(over_outputs(kernel, len(first))[np.ix_(order, order)])
