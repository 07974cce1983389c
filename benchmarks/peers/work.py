"""A piece of training, described so that every contender can do the same."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.resolve import Setup
from descentlab.experiments.trainer import starting_network
from descentlab.spec.training import Training


@dataclass(frozen=True)
class Work:
    name: str
    setup: Setup

    @property
    def training(self) -> Training:
        return self.setup.spec.training

    @cached_property
    def start(self) -> Network:
        """Every contender starts from these weights."""
        return starting_network(self.setup)

    @cached_property
    def x(self) -> Array:
        x = self.setup.data.train.x
        return np.asarray(x / 255 if x.dtype == np.uint8 else x, self.training.dtype)

    @cached_property
    def y(self) -> Array:
        return np.asarray(self.setup.targets(self.setup.data.train.y), self.training.dtype)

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
