import numpy as np
import pytest

from descentlab.spec.model import Model
from descentlab.spec.refusal import Refusal
from descentlab.tangent import predictors
from descentlab.tangent.empirical import differentiable
from descentlab.tangent.infinite import infinite_kernels
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, Schedule
from tests.tangent.jacobian import jacobian, network_of, oracle_of, relative_error

RNG = np.random.default_rng(0)
X, Y, NEW = RNG.normal(size=(12, 3)), RNG.normal(size=(12, 2)), RNG.normal(size=(5, 3))
WIDE = {"hidden": [20, 20], "activation": "relu", "parameterization": "ntk", "bias_std": 0.5}


class Explicit:
    """The linearised network in parameter space, with no kernel."""

    def __init__(self, network, x, y):
        self.network, self.oracle = network, oracle_of(network)
        self.j, self.w0 = jacobian(network, x), self.oracle.flat()
        self.residual = (y - self.oracle.forward(x)[0]).ravel()

    def at(self, x, w):
        f0 = self.oracle.forward(x)[0]
        return f0 + (jacobian(self.network, x) @ (w - self.w0)).reshape(f0.shape)

    def smallest(self, target, ridge=0):
        design = np.vstack([self.j, np.sqrt(ridge) * np.eye(len(self.w0))])
        return np.linalg.lstsq(design, np.append(target, 0 * self.w0), rcond=1e-10)[0]


@pytest.mark.parametrize("ridge", [0, 0.3])
def test_converged_predictors_equal_least_squares_on_the_jacobian(monkeypatch, ridge):
    monkeypatch.setattr(predictors, "CROSS_NUMBERS", 100)
    network = network_of(3, 2, **WIDE)
    fit, explicit = Linearisation(differentiable(network), X, Y), Explicit(network, X, Y)
    weights = {
        "linearized": explicit.w0 + explicit.smallest(explicit.residual, ridge),
        "min_norm": explicit.smallest(explicit.residual + explicit.j @ explicit.w0, ridge),
        "uncorrected": explicit.smallest(Y.ravel(), ridge),
    }
    for x in (X, NEW):
        found = fit.predict(x, ridge).converged
        for name, w in weights.items():
            assert relative_error(found[name], explicit.at(x, w)) < 1e-9


def test_only_the_uncorrected_predictor_misses_its_training_points():
    fits = Linearisation(differentiable(network_of(3, 2, **WIDE)), X, Y).predict(X).converged

    assert relative_error(fits["linearized"], Y) < 1e-10
    assert relative_error(fits["min_norm"], Y) < 1e-10
    assert relative_error(fits["uncorrected"], Y) > 0.01


@pytest.mark.parametrize("relative_rate", [1e-9, 0.5, 1, 1.9])
def test_descent_equals_steps_taken_one_by_one(relative_rate):
    network = network_of(3, 2, **WIDE)
    fit, explicit = Linearisation(differentiable(network), X, Y), Explicit(network, X, Y)
    rate, moved, path = relative_rate * fit.spectrum.unit_rate, 0 * explicit.w0, []
    for _ in range(51):
        path.append(explicit.w0 + moved)
        moved = moved - rate / len(X) * explicit.j.T @ (explicit.j @ moved - explicit.residual)
    steps = np.array([0, 1, 7, 50])
    expected = np.array([explicit.at(NEW, path[step]) for step in steps])

    assert relative_error(fit.predict(NEW, 0.3, Schedule(rate, steps)).descent, expected) < 1e-11


@pytest.mark.parametrize(
    ("model", "x", "rank"),
    [
        (WIDE, np.vstack([X[:6], X[:6]]), 6),
        ({"hidden": []}, X, 4),
        ({"hidden": [1], "activation": "tanh"}, X, 6),
        (WIDE, RNG.uniform(-30, 30, X.shape), 12),
        ({"hidden": [20], "init": "zeros"}, X, 1),
    ],
    ids=["duplicates", "linear", "few parameters", "large inputs", "zero weights"],
)
def test_awkward_kernels_give_the_least_squares_answer(model, x, rank):
    network, y = network_of(3, 1, **model), Y[:, :1]
    fit, explicit = Linearisation(differentiable(network), x, y), Explicit(network, x, y)
    singular = np.linalg.svd(explicit.j, compute_uv=False)
    expected = explicit.at(NEW, explicit.w0 + explicit.smallest(explicit.residual))

    assert fit.spectrum.rank == rank
    assert fit.spectrum.condition == pytest.approx((singular[0] / singular[rank - 1]) ** 2, 1e-6)
    assert relative_error(fit.predict(NEW).converged["linearized"], expected) < 1e-7


@pytest.mark.parametrize("activation", ["relu", "tanh", "gelu"])
@pytest.mark.parametrize("scale", [1, 30])
def test_the_limit_averages_the_targets_of_duplicate_rows(activation, scale):
    rows = scale * np.random.default_rng(1).uniform(-1, 1, (75, 50))
    x, y = np.vstack([rows, rows]), np.random.default_rng(2).normal(size=(150, 1))
    limit = InfiniteLimit(Model(**WIDE | {"activation": activation}), x, y)

    assert limit.spectrum.rank == 75
    assert relative_error(limit.predict(rows).converged["infinite"], (y[:75] + y[75:]) / 2) < 1e-8


def test_the_limit_is_the_mean_and_spread_of_an_ensemble_under_descent():
    model, both = Model(**WIDE), np.vstack([X, NEW])
    nngp, ntk = infinite_kernels(model, both)
    limit = InfiniteLimit(model, X, Y[:, :1])
    schedule = Schedule(0.5 * limit.spectrum.unit_rate, np.array([0, 40]))
    members = np.random.default_rng(3).multivariate_normal(np.zeros(17), nngp, 10_000).T
    members = start = np.hstack([members, -members])
    for _ in range(40):
        members = members - schedule.rate / 12 * ntk[:, :12] @ (members[:12] - Y[:, :1])
    ensemble = np.array([start[12:], members[12:]])

    mean = limit.predict(NEW, schedule=schedule).descent[:, :, 0]
    assert relative_error(mean, ensemble.mean(axis=2)) < 1e-10
    np.testing.assert_allclose(limit.spread(NEW, schedule), ensemble.std(axis=2), rtol=0.03)


def test_a_kernel_that_overflows_is_refused():
    network = network_of(3, 2, **WIDE | {"hidden": [30] * 64, "weight_std": 100})
    with pytest.raises(Refusal, match="Standardise"):
        Linearisation(differentiable(network), 1e60 * X, Y)
