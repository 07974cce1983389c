"""The rows that a view looks at, and their passes through the network."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from descentlab.data.prepare import Rows
from descentlab.engine.codes import Objective
from descentlab.engine.network import LayerTrace, Network
from descentlab.experiments.resolve import Setup
from descentlab.spec.refusal import Refusal

MOST_ROWS = 500
MOST_VALUES = 2_000_000  # rows × units
NUDGE = 0.002  # smaller steps drown in float32's rounding


def sample(rows: Rows, network: Network, most: int = MOST_ROWS) -> Rows:
    """All the rows, or the same random few at every epoch."""
    count = max(8, min(most, MOST_VALUES // sum(network.architecture.sizes)))
    if len(rows) <= count:
        return rows
    # Not every kth row: classes often take turns.
    chosen = np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False))
    return Rows(rows.x[chosen], rows.y[chosen], rows.index[chosen])


def backpropagate(
    network: Network, rows: Rows, objective: Objective
) -> tuple[float, list[LayerTrace]]:
    """The mean cost, and every layer's values with δ = ∂C/∂z of each row's own cost."""
    cost, output_delta = network.cost(rows.x, rows.y, objective)
    return cost, network.trace(rows.x, output_delta)


@dataclass(frozen=True, eq=False)
class Example:
    """One row of the data."""

    setup: Setup
    part: str
    row: Rows

    @classmethod
    def find(cls, setup: Setup, index: int | None) -> Self:
        """`index` is the row's place in the whole data; None is the first training row."""
        wanted = setup.data.train.index[0] if index is None else index
        for part, rows in setup.data.parts.items():
            if len(at := np.flatnonzero(rows.index == wanted)):
                return cls(setup, part, Rows(rows.x[at], rows.y[at], rows.index[at]))
        raise Refusal(f"This run uses no row {index}. Take an index from its points.", "index")

    def describe(self) -> dict[str, Any]:
        data, index = self.setup.data, int(self.row.index[0])
        classes, numbers = data.encoding.classes, data.samples.x[index]
        target = classes[self.row.y[0]] if classes else data.encoding.target_units(self.row.y)[0, 0]
        return {
            "index": index,
            "part": self.part,
            "x": numbers.tolist() if len(numbers) <= 2 else None,
            "target": target if classes else float(target),
        }

    def finite_difference(self, network: Network, layer: int, unit: int, source: int) -> float:
        """The cost's slope along one weight, from two forward passes. Give a spare `network`."""
        weight = network.layers[layer].weight
        original, ends = weight[unit, source], []
        for nudge in (NUDGE, -NUDGE):
            weight[unit, source] = original + nudge
            ends.append(network.cost(self.row.x, self.row.y, self.setup.objective)[0])
        weight[unit, source] = original
        return (ends[0] - ends[1]) / (2 * NUDGE)
