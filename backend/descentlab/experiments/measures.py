"""A model's scores on a part of the data, by name. To add one, write a function under `@measure`.

It then reaches results, baselines, sweeps, kernel predictors and exports, as `test_NAME` and so on;
with `every_epoch`, histories and checkpoints too. The cost is each trainer's own.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    every_epoch: bool = False  # or else only for a run's kept model
    two_classes: bool = False


MEASURES: dict[str, Measure] = {}


def measure(task: Task, **options: bool) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        MEASURES[formula.__name__] = Measure(formula, task, **options)
        return formula

    return register


@measure("regression", every_epoch=True)
def mse(setup: Setup, logits: Array, y: Array) -> float:
    return mean_square(logits - linear_targets(setup, y))


@measure("classification", every_epoch=True)
def accuracy(_: Setup, logits: Array, y: Array) -> float:
    return float((chosen_classes(logits) == y).mean()) if np.isfinite(logits).all() else np.nan


@measure("regression")
def rmse(setup: Setup, logits: Array, y: Array) -> float:
    """In the user's units."""
    units = setup.data.encoding.target_units
    with np.errstate(over="ignore", invalid="ignore"):
        return math.sqrt(mean_square(units(logits.astype(np.float64)) - units(y)))


@measure("classification")
def balanced_accuracy(_: Setup, logits: Array, y: Array) -> float:
    """The mean recall of the classes that these rows have."""
    rows, found = np.bincount(y), np.bincount(y, chosen_classes(logits) == y)
    return float((found[rows > 0] / rows[rows > 0]).mean()) if np.isfinite(logits).all() else np.nan


@measure("classification", two_classes=True)
def auc(_: Setup, logits: Array, y: Array) -> float:
    curve = roc_curve(logits, y)
    return float(np.trapezoid(curve[1], curve[0])) if curve else np.nan


def roc_curve(logits: Array, y: Array) -> tuple[Array, Array] | None:
    """The second class's false and true positive rates as the threshold falls, if both occur."""
    if not np.isfinite(logits).all() or y.min() == y.max():
        return None
    score = logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]
    _, level = np.unique(-score, return_inverse=True)
    false, true = (np.r_[0, np.bincount(level, y == label).cumsum()] for label in (0, 1))
    return false / false[-1], true / true[-1]


def measures_of(setup: Setup, *, every_epoch: bool = False) -> list[str]:
    """Those that suit its task: all, or just those that are scored at every epoch."""
    encoding = setup.data.encoding
    return [
        name
        for name, found in MEASURES.items()
        if found.task == encoding.task
        and (found.every_epoch or not every_epoch)
        and (len(encoding.classes or ()) == 2 or not found.two_classes)
    ]


def scores_by_part(setup: Setup, names: Sequence[str], logits: Mapping[str, Array]) -> Scores:
    return {
        f"{part}_{name}": score
        for part in logits
        for name, score in measured(names, setup, part, logits[part]).items()
    }


def kept_scores(setup: Setup, metrics: Scores, logits: Mapping[str, Array]) -> Scores:
    """A run's own `metrics`, and the measures that only its kept model gets."""
    names = [name for name in measures_of(setup) if f"train_{name}" not in metrics]
    return metrics | scores_by_part(setup, names, logits)


def measured(names: Iterable[str], setup: Setup, part: str, logits: Array) -> Scores:
    y = setup.data.parts[part].y
    return {name: MEASURES[name].formula(setup, logits, y) for name in names}


def linear_scores(setup: Setup, outputs: Mapping[str, Array]) -> Scores:
    """From a least-squares fit's outputs on each part. It has an `mse` on classes too."""
    return scores_by_part(setup, ["mse", *measures_of(setup)], outputs)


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
