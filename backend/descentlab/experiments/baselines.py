"""What a network has to beat: ignoring the inputs, and a linear model, on the very same split."""

from collections.abc import Callable
from typing import assert_never

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.prepare import Rows
from descentlab.data.samples import Array
from descentlab.data.scaling import known_mean
from descentlab.engine.costs import Objective, row_weights
from descentlab.experiments.measures import Scores, measures_of, scores_by_part
from descentlab.experiments.setup import Setup
from descentlab.wire import Answer

# The linear model is fitted to a sample of the rows where they would take more than a second.
MOST_VALUES = 8_000_000
MOST_SOLVED = 1_500  # rows, where there are more inputs than that
FEWEST_ROWS = 1_000
BLOCK_VALUES = 2**21
RIDGES = np.geomspace(1e-3, 1e5, 33)
MOST_ITERATIONS = 100
LEAST_CHANCE = 1e-12

# From rows of one-hot numbers to targets in the network's units, or to each class's log-chance.
Predict = Callable[[Array], Array]


class Baselines(Answer):
    """Each has the names of `metrics`."""

    constant: Scores
    """The training rows' mean, or their commonest class."""
    linear: Scores
    """Ridge regression with its penalty chosen by leaving one out, or logistic regression."""


def baselines(setup: Setup) -> Baselines:
    train, classes = setup.data.train, setup.data.encoding.classes
    if classes is None:
        level = train.y.mean(axis=0)
    else:
        shares = np.bincount(train.y, minlength=len(classes)) / len(train)
        level = np.log(np.maximum(shares, LEAST_CHANCE))
    with threadpool_limits(1):
        return {
            "constant": _scores(setup, lambda x: np.tile(level, (len(x), 1))),
            "linear": _scores(setup, _linear(setup)),
        }


def _linear(setup: Setup) -> Predict:
    """On the inputs as they came, standardised, whatever the network makes of them."""
    train, numbers = setup.data.train, setup.data.samples.x
    classes, width = setup.data.encoding.classes, numbers.shape[1]
    most = max(MOST_VALUES // max(width, len(classes or ())), FEWEST_ROWS)
    most = min(most, MOST_SOLVED) if width > MOST_SOLVED else most
    rows = np.sort(np.random.default_rng(0).permutation(len(train))[:most])
    x = numbers[train.index[rows]].astype(np.float64)
    mean = known_mean(x)
    spread = np.where(np.isnan(x), mean, x).std(axis=0)
    # A rare category or pixel would be scaled up until it fitted its few rows exactly.
    columns = setup.data.samples.columns
    one_hot = np.repeat(
        [bool(c.categories) for c in columns], [len(c.input_names) for c in columns]
    )
    spread = np.where(one_hot | (spread <= 1e-12 * np.abs(mean)), 1, spread)
    if numbers.dtype == np.uint8:
        spread[:] = 255

    def scaled(values: Array) -> Array:
        return np.asarray(np.nan_to_num((values - mean) / spread, copy=False))

    x, y = scaled(x), train.y[rows]
    if classes is None:
        weight, bias = _ridge(x, y)
        return lambda values: scaled(values) @ weight + bias
    weight, bias = _logistic(x, y, len(classes), _row_weights(setup, y))
    return lambda values: _log_chances(scaled(values) @ weight + bias)


def _ridge(x: Array, y: Array) -> tuple[Array, Array]:
    """`x` is centred."""
    bias, wide = y.mean(axis=0), x.shape[1] > len(x)
    squares, basis = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    counts = squares > max(squares[-1], 1) * 1e-12
    squares, basis = squares[counts], basis[:, counts]
    left = basis if wide else x @ basis / np.sqrt(squares)
    along, shrunk = left.T @ (y - bias), squares[:, None] / (squares[:, None] + RIDGES)
    kept = np.maximum(1 - 1 / len(x) - left**2 @ shrunk, 1e-12)  # 1 − each row's leverage
    errors = sum(
        np.square((target[:, None] - left @ (shrunk * part[:, None])) / kept).sum(axis=0)
        for target, part in zip((y - bias).T, along.T, strict=True)
    )
    ridge = RIDGES[np.argmin(errors)]
    return x.T @ (left @ (along / (squares[:, None] + ridge))), bias


def _logistic(x: Array, y: Array, classes: int, counts: Array) -> tuple[Array, Array]:
    """With the penalty ‖w‖²/2 on the summed cost. Of two classes, the first has z = 0."""
    from scipy.optimize import minimize  # slow to load

    first = int(classes == 2)
    design = np.c_[x, np.ones(len(x))].astype(np.float32)
    weights, rows = np.zeros((design.shape[1], classes)), np.arange(len(x))

    def cost_and_gradient(flat: Array) -> tuple[float, Array]:
        weights[:, first:] = flat.reshape(len(weights), -1)
        chances = _log_chances((design @ weights.astype(np.float32)).astype(np.float64))
        errors = np.exp(chances).astype(np.float32)
        errors[rows, y] -= 1
        errors *= counts[:, None]
        gradient = (design.T @ errors).astype(np.float64)
        gradient[:-1] += weights[:-1]
        cost = np.square(weights[:-1]).sum() / 2 - chances[rows, y] @ counts
        return cost / len(x), gradient[:, first:].ravel() / len(x)

    start, options = weights[:, first:].ravel().copy(), {"maxiter": MOST_ITERATIONS, "gtol": 1e-4}
    found = minimize(cost_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    weights[:, first:] = found.x.reshape(len(weights), -1)
    return weights[:-1], weights[-1]


def _log_chances(z: Array) -> Array:
    # NumPy reduces much faster across rows than along short ones.
    by_class = np.ascontiguousarray(z.T)
    by_class -= by_class.max(axis=0)
    return np.asarray(by_class - np.log(np.exp(by_class).sum(axis=0))).T


def _scores(setup: Setup, predict: Predict) -> Scores:
    numbers, parts = setup.data.samples.x, setup.data.parts

    def logits(rows: Rows) -> Array:
        blocks = np.array_split(rows.index, 1 + len(rows) * numbers.shape[1] // BLOCK_VALUES)
        return _as_logits(setup, np.concatenate([predict(numbers[block]) for block in blocks]))

    found = {part: logits(rows) for part, rows in parts.items()}
    costs = {f"{part}_cost": _cost(setup, z, parts[part].y) for part, z in found.items()}
    return costs | scores_by_part(setup, measures_of(setup), found)


def _as_logits(setup: Setup, predicted: Array) -> Array:
    """The z from which the run's own output layer would give these answers."""
    if setup.objective in (Objective.QUADRATIC, Objective.SOFTMAX_CROSS_ENTROPY):
        return predicted
    if setup.outputs == 1:
        return np.asarray(predicted[:, 1:] - predicted[:, :1])
    return np.asarray(predicted - np.log(np.maximum(-np.expm1(predicted), LEAST_CHANCE)))


def _cost(setup: Setup, z: Array, y: Array) -> float:
    targets = setup.targets(y)
    match setup.objective:
        case Objective.QUADRATIC:
            costs = (z - targets) ** 2 / 2
        case Objective.SIGMOID_QUADRATIC:
            costs = (np.exp(-np.logaddexp(0, -z)) - targets) ** 2 / 2
        case Objective.BINARY_CROSS_ENTROPY:
            costs = np.logaddexp(0, z) - targets * z
        case Objective.SOFTMAX_CROSS_ENTROPY:
            costs = -z * targets
        case _:
            assert_never(setup.objective)
    return float(costs.sum(axis=1) @ _row_weights(setup, y) / len(z))


def _row_weights(setup: Setup, y: Array) -> Array:
    """The network's own, or a comparison would credit it with what the weights do."""
    weights = row_weights(setup.spec.training, setup.data.train.y, y)
    return np.ones(len(y)) if weights is None else weights
