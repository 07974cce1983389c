"""How long a cell takes, from the arithmetic that it needs, if it does not stop early.

The constants are seconds on one core of an AMD EPYC with AVX-512, fitted to the times of some 200
assorted cells. `python -m benchmarks.sweep_estimate` compares them with the machine at hand.
"""

from math import ceil

from descentlab.engine.optimizers import OPTIMIZERS
from descentlab.experiments.measures import curve_epochs
from descentlab.experiments.setup import Setup

CELL = 2.5e-3  # setting it up, sending it to the server and storing it
DRAW = 2.3e-9
ROW = 7e-9
MULTIPLY_ADD = 7.6e-12
ACTIVATION = 2e-10
STEP_OF_A_LAYER = 3e-8
UPDATE = (1.5e-10, 2.5e-10, 3e-10)  # by how many moments the optimiser keeps
SCORE = 6.4e-6
KERNEL_MULTIPLY_ADD, KERNEL_PASSES = 6e-11, 50
# A decomposition's cost for each entry of its matrix, and for each of its m²n operations.
SVD_ENTRY, SVD_OPERATION = 3e-8, 1.6e-10
EIGEN_ENTRY, EIGEN_OPERATION = 9e-8, 5e-11
LANES = 16  # a layer of several units costs as much as the whole vectors that hold it


def cell_seconds(setup: Setup, *, kernel: bool, exact: bool = False) -> float:
    """With `kernel`, beside its kernel predictors; with `exact`, solved and not trained."""
    training = setup.spec.training
    sizes = [setup.inputs, *(layer.units for layer in setup.spec.model.layers), setup.outputs]
    padded = [LANES * ceil(units / LANES) if units > 1 else 1 for units in sizes[1:]]
    weights = sum(inputs * units for inputs, units in zip(sizes, padded, strict=False))
    precision = 2 if training.dtype == "float64" else 1
    row = ROW + precision * (weights * MULTIPLY_ADD + sum(padded) * ACTIVATION)
    train, rows = len(setup.data.train), sum(setup.data.sizes.values())
    seconds = CELL + DRAW * weights + 2 * rows * row
    if kernel:
        size = train * setup.outputs
        against_all = size * sum(sizes) * KERNEL_MULTIPLY_ADD + KERNEL_PASSES * row
        seconds += rows * setup.outputs * against_all
        seconds += size**2 * (EIGEN_ENTRY + size * EIGEN_OPERATION)
    if exact:
        few, many = sorted((train, sizes[-2]))
        return seconds + few * many * SVD_ENTRY + few**2 * (many + few) * SVD_OPERATION

    steps = 1 if training.batch_size == "full" else ceil(train / training.batch_size)
    update = UPDATE[len(OPTIMIZERS[training.optimizer].moments)]
    step = len(padded) * STEP_OF_A_LAYER + precision * weights * update
    scored = training.epochs if training.patience else len(curve_epochs(training.epochs))
    return (
        seconds + training.epochs * (3 * train * row + steps * step) + scored * (SCORE + rows * row)
    )
