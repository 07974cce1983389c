"""What a sweep means by error, and the epochs at which a cell measures it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

CURVE_POINTS = 100


def error_of(metrics: Mapping[str, Any], part: str) -> Any:
    """The share of rows misclassified, or a regression's MSE: for one epoch or for a history."""
    accuracy = metrics.get(f"{part}_accuracy")
    return metrics.get(f"{part}_mse") if accuracy is None else 1 - accuracy


def curve_epochs(epochs: int) -> list[int]:
    """Epoch 0, then log-spaced epochs up to the last. A short run keeps them all."""
    return list(_spaced(epochs))


@lru_cache(maxsize=64)
def _spaced(epochs: int) -> tuple[int, ...]:
    if epochs <= CURVE_POINTS:
        return tuple(range(epochs + 1))
    return (0, *np.unique(np.geomspace(1, epochs, CURVE_POINTS).round().astype(int)).tolist())
