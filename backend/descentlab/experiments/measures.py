"""A model's scores on a part of the data, by name. To add one, write a function under `@measure`.

It then reaches histories, checkpoints, sweeps, kernel predictors and exports, as `test_NAME` and so
on. The cost is each trainer's own.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.fitted import chosen_classes
from descentlab.experiments.setup import Setup, linear_targets
from descentlab.spec.data import Task
from descentlab.wire import Real

Scores = dict[str, Real]
# Of the last layer's z, and of `Rows.y`.
Formula = Callable[[Setup, Array, Array], float]
CURVE_POINTS = 100


class Measure(NamedTuple):
    formula: Formula
    task: Task


MEASURES: dict[str, Measure] = {}


def measure(task: Task) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        MEASURES[formula.__name__] = Measure(formula, task)
        return formula

    return register


@measure("regression")
def mse(setup: Setup, logits: Array, y: Array) -> float:
    return mean_square(logits - linear_targets(setup, y))


@measure("classification")
def accuracy(_: Setup, logits: Array, y: Array) -> float:
    return float((chosen_classes(logits) == y).mean()) if np.isfinite(logits).all() else np.nan


def measures_of(setup: Setup) -> list[str]:
    return [name for name, found in MEASURES.items() if found.task == setup.data.encoding.task]


def measured(names: Iterable[str], setup: Setup, part: str, logits: Array) -> Scores:
    y = setup.data.parts[part].y
    return {name: MEASURES[name].formula(setup, logits, y) for name in names}


def linear_scores(setup: Setup, outputs: Mapping[str, Array]) -> Scores:
    """From a least-squares fit's outputs on each part. It has an `mse` on classes too."""
    return {
        f"{part}_{name}": score
        for part, logits in outputs.items()
        for name, score in measured(["mse", *measures_of(setup)], setup, part, logits).items()
    }


def mean_square(values: Array) -> float:
    with np.errstate(over="ignore"):
        return float(np.square(values, dtype=np.float64).mean())


def error_of(metrics: Mapping[str, Any], part: str) -> Any:
    """The share of rows misclassified, or a regression's MSE: for one epoch or for a history."""
    right = metrics.get(f"{part}_accuracy")
    return metrics.get(f"{part}_mse") if right is None else 1 - right


@lru_cache(maxsize=64)
def curve_epochs(epochs: int) -> tuple[int, ...]:
    """Where a sweep's cell is scored: epoch 0, then log-spaced ones. A short run keeps them all."""
    if epochs <= CURVE_POINTS:
        return tuple(range(epochs + 1))
    return (0, *log_spaced(epochs, CURVE_POINTS).tolist())


def log_spaced(last: int, count: int) -> Array:
    """At most `count` whole numbers from 1 to `last`."""
    return np.unique(np.geomspace(1, last, count).round().astype(np.int64))
