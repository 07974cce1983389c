"""The scores of a model on a part of the data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.fitted import chosen_classes
from descentlab.experiments.setup import Setup, linear_targets

Scores = dict[str, float]


def scores(setup: Setup, fits: Mapping[str, Array]) -> Scores:
    """`train_mse`, `test_accuracy` and so on, from one predictor's outputs on each part."""
    found = {}
    for part, outputs in fits.items():
        y = setup.data.parts[part].y
        found[f"{part}_mse"] = mean_square(outputs - linear_targets(setup, y))
        if setup.data.encoding.classes is not None:
            sound = np.isfinite(outputs).all()
            found[f"{part}_accuracy"] = (
                float((chosen_classes(outputs) == y).mean()) if sound else np.nan
            )
    return found


def mean_square(values: Array) -> float:
    with np.errstate(over="ignore"):
        return float(np.square(values, dtype=np.float64).mean())


def error_of(metrics: Mapping[str, Any], part: str) -> Any:
    """The share of rows misclassified, or a regression's MSE: for one epoch or for a history."""
    accuracy = metrics.get(f"{part}_accuracy")
    return metrics.get(f"{part}_mse") if accuracy is None else 1 - accuracy
