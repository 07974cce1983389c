"""Where the fits are drawn: along one input, across two, or else on some held-out rows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.grid import Grid
from descentlab.experiments.resolve import Setup

CURVE_POINTS = 160
PLANE_SIDE = 40
PLANE_VALUES = 10_000  # many outputs get a coarser plane
MOST_ROWS = 300


def evenly(count: int, most: int) -> slice:
    return slice(None, None, -(-count // most))


@dataclass(frozen=True, eq=False)
class Probe:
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
