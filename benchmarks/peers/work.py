"""A piece of training, described so that every contender can do the same."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.setup import Setup
from descentlab.experiments.trainers import starting_network
from descentlab.spec.training import Training


@dataclass(frozen=True)
class Work:
    name: str
    setup: Setup
    scored: bool = False  # whether every epoch ends with the cost on the training and test rows

    @property
    def training(self) -> Training:
        return self.setup.spec.training

    @cached_property
    def start(self) -> Network:
        """Every contender starts from these weights."""
        return starting_network(self.setup)

    @cached_property
    def parts(self) -> list[tuple[Array, Array]]:
        """Inputs and targets as plain arrays: the training rows', then any others to score."""
        data, dtype = self.setup.data, self.training.dtype
        return [
            (
                np.asarray(rows.x / 255 if rows.x.dtype == np.uint8 else rows.x, dtype),
                np.asarray(self.setup.targets(rows.y), dtype),
            )
            for rows in (data.parts.values() if self.scored else [data.train])
        ]

    @property
    def x(self) -> Array:
        return self.parts[0][0]

    @property
    def y(self) -> Array:
        return self.parts[0][1]

    @property
    def batch(self) -> int:
        size = self.training.batch_size
        return len(self.x) if size == "full" else size

    def cost_of(self, weights: dict[str, Any]) -> float:
        """One measure for everybody's final weights, given as `Network.weights` gives them."""
        network = self.start.copy()
        norm = weights.get("input_norm", {})
        parts = [
            np.asarray(layer[name]).ravel()
            for layer in (norm, *weights["layers"])
            for name in ("weight", "bias", "gain", "shift")
            if name in layer
        ]
        network.set_flat(np.concatenate(parts))
        return network.cost(self.x[:10_000], self.y[:10_000], self.setup.objective)[0]


# Trains from the start, and gives a way to fetch the final weights once the clock has stopped.
Train = Callable[[], Callable[[], dict[str, Any]]]
# Does whatever may be done once, such as compiling. None if the library cannot do this work.
Contender = Callable[[Work], Train | None]
