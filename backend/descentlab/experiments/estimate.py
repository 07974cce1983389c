"""How long a cell takes, from the arithmetic that it needs, if it does not stop early.

The constants are seconds on one core of an AMD EPYC with AVX-512, fitted to the times of some 200
assorted cells. `python -m benchmarks.sweep_estimate` compares them with the machine at hand.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec

CELL = 2.5e-3  # setting it up, sending it to the server and storing it
DRAW = 2.3e-9
ROW = 7e-9
MULTIPLY_ADD = 7.6e-12
ACTIVATION = 2e-10
STEP_OF_A_LAYER = 3e-8
UPDATE = {"sgd": 1.5e-10, "momentum": 2.5e-10, "adam": 3e-10}
SCORE = 6.4e-6
KERNEL_MULTIPLY_ADD, KERNEL_PASSES = 6e-11, 50
# A decomposition's cost for each entry of its matrix, and for each of its m²n operations.
SVD_ENTRY, SVD_OPERATION = 3e-8, 1.6e-10
EIGEN_ENTRY, EIGEN_OPERATION = 9e-8, 5e-11
LANES = 16  # a layer of several units costs as much as the whole vectors that hold it
CURVE_POINTS = 100


@dataclass(frozen=True)
class Workload:
    """The size of one point's cells."""

    spec: TrainSpec
    task: str
    inputs: int
    outputs: int
    sizes: dict[str, int]


def cell_seconds(spec: SweepSpec, work: Workload) -> float:
    training = work.spec.training
    sizes = [work.inputs, *(layer.units for layer in work.spec.model.layers), work.outputs]
    padded = [LANES * ceil(units / LANES) if units > 1 else 1 for units in sizes[1:]]
    weights = sum(inputs * units for inputs, units in zip(sizes, padded, strict=False))
    precision = 2 if training.dtype == "float64" else 1
    row = ROW + precision * (weights * MULTIPLY_ADD + sum(padded) * ACTIVATION)
    train, rows = work.sizes["train"], sum(work.sizes.values())
    seconds = CELL + DRAW * weights + 2 * rows * row
    if spec.kernel_predictors:
        size = train * work.outputs
        against_all = size * sum(sizes) * KERNEL_MULTIPLY_ADD + KERNEL_PASSES * row
        seconds += rows * work.outputs * against_all
        seconds += size**2 * (EIGEN_ENTRY + size * EIGEN_OPERATION)
    if spec.method == "random_features":
        few, many = sorted((train, sizes[-2]))
        return seconds + few * many * SVD_ENTRY + few**2 * (many + few) * SVD_OPERATION

    steps = 1 if training.batch_size == "full" else ceil(train / training.batch_size)
    step = len(padded) * STEP_OF_A_LAYER + precision * weights * UPDATE[training.optimizer]
    scored = training.epochs if training.patience else len(curve_epochs(training.epochs))
    return (
        seconds + training.epochs * (3 * train * row + steps * step) + scored * (SCORE + rows * row)
    )


def curve_epochs(epochs: int) -> list[int]:
    """Epoch 0, then log-spaced epochs up to the last. A short run keeps them all."""
    return list(_spaced(epochs))


@lru_cache(maxsize=64)
def _spaced(epochs: int) -> tuple[int, ...]:
    if epochs <= CURVE_POINTS:
        return tuple(range(epochs + 1))
    return (0, *np.unique(np.geomspace(1, epochs, CURVE_POINTS).round().astype(int)).tolist())
