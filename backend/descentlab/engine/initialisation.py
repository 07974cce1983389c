"""Starting weights."""

import math

import numpy as np

from descentlab.engine.architecture import Array
from descentlab.spec.model import Init


def draw(init: Init, units: int, inputs: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A layer's weights (units × inputs) and biases, in float64 whatever the run's precision."""
    if init == "zeros":
        return np.zeros((units, inputs)), np.zeros(units)
    if init == "uniform":
        bound = 1 / math.sqrt(inputs)
        return rng.uniform(-bound, bound, (units, inputs)), rng.uniform(-bound, bound, units)
    variance = {
        "randn": 1,
        "normalized": 1 / inputs,
        "xavier": 2 / (inputs + units),
        "he": 2 / inputs,
    }[init]
    weight = rng.normal(0, math.sqrt(variance), (units, inputs))
    return weight, np.zeros(units) if init in ("xavier", "he") else rng.standard_normal(units)
