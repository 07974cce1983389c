"""How long a cell takes, from the arithmetic that it needs.

The constants are seconds on one core of a 2.8 GHz Xeon. `python -m benchmarks.sweep_estimate`
compares them with the machine at hand.
"""

from itertools import pairwise
from math import ceil

from descentlab.experiments.sweep.plan import Workload
from descentlab.experiments.sweep.scores import curve_epochs
from descentlab.spec.sweep import SweepSpec

CELL = 2e-3
STEP_OF_A_LAYER = 1.5e-7
MULTIPLY_ADD = 2.2e-11
ACTIVATION = 1.5e-9
UPDATE = {"sgd": 2e-10, "momentum": 4e-10, "adam": 8e-10}
DRAW = 2e-8
SCORE = 2e-5
FACTORISE = 4e-10  # for each of a decomposition's m²n
LANES = 16  # a layer costs as much as the whole vectors that hold it


def cell_seconds(spec: SweepSpec, work: Workload) -> float:
    sizes = [work.inputs, *(layer.units for layer in work.spec.model.layers), work.outputs]
    padded = [LANES * ceil(units / LANES) for units in sizes]
    weights = sum(inputs * units for inputs, units in zip(sizes, padded[1:], strict=False))
    precision = 2 if work.spec.training.dtype == "float64" else 1
    row = precision * (weights * MULTIPLY_ADD + sum(padded) * ACTIVATION)
    train, rows = work.sizes["train"], sum(work.sizes.values())
    seconds = (
        CELL + DRAW * sum(before * after for before, after in pairwise(sizes)) + 2 * rows * row
    )
    if spec.kernel_predictors:
        size = train * work.outputs
        products = size * rows * work.outputs * sum(sizes) * 4 * MULTIPLY_ADD
        seconds += products + 6 * rows * work.outputs * row + size**3 * FACTORISE
    if spec.method == "random_features":
        few, many = sorted((train, sizes[-2]))
        return seconds + few**2 * (many + few) * FACTORISE

    training = work.spec.training
    steps = 1 if training.batch_size == "full" else ceil(train / training.batch_size)
    step = (len(sizes) - 1) * STEP_OF_A_LAYER + precision * weights * UPDATE[training.optimizer]
    epoch = 3 * train * row + steps * step
    if training.patience:
        epoch += work.sizes["validation"] * row
    scoring = len(curve_epochs(training.epochs)) * (SCORE + rows * row)
    return seconds + training.epochs * epoch + scoring
