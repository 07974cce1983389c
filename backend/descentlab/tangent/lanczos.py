"""The largest eigenvalue of a kernel that is known only by its products with vectors."""

import math
from collections.abc import Callable

import numpy as np

from descentlab.data.samples import Array

MOST_STEPS = 200
TOLERANCE = 1e-8


def top_eigenvalue(times: Callable[[Array], Array], size: int) -> float:
    """Lanczos's iteration from a fixed start. Infinite if the products overflow.

    ARPACK would take twenty products at the least, and restart at random on a kernel of low rank.
    """
    vector = np.random.default_rng(0).standard_normal(size)
    vector /= np.linalg.norm(vector)
    carried = np.zeros(size)
    tridiagonal = np.zeros((MOST_STEPS + 1, MOST_STEPS + 1))
    for step in range(MOST_STEPS):
        rest = times(vector) - carried
        tridiagonal[step, step] = vector @ rest
        rest -= tridiagonal[step, step] * vector
        tridiagonal[step + 1, step] = length = float(np.linalg.norm(rest))
        if not math.isfinite(length):
            return math.inf
        values, vectors = np.linalg.eigh(tridiagonal[: step + 1, : step + 1])
        if length * abs(vectors[-1, -1]) <= TOLERANCE * abs(values[-1]):
            break
        carried, vector = length * vector, rest / length
    return float(values[-1])
