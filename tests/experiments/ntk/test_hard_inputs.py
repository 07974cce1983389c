"""Awkward data through whole jobs, against least squares on the explicit Jacobian."""

import numpy as np
import pytest

from descentlab.content.presets import PRESETS
from descentlab.data.library import MemoryLibrary
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.trainers import starting_network
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.sweep import SweepSpec
from tests.tangent.jacobian import jacobian, oracle_of

LIBRARY = MemoryLibrary()
RNG = np.random.default_rng(0)
X, Y = RNG.uniform(-1, 1, (24, 3)), RNG.normal(size=24).tolist()
PREDICTORS = ["linearized", "min_norm", "uncorrected"]


def points(x):
    return {"source": "points", "x": x.tolist(), "y": Y, "standardize": False}


def first_record(study, spec):
    return study(spec, LIBRARY).resolved().run_cell(0).record


@pytest.mark.parametrize(
    ("data", "model", "width"),
    [
        (points(np.vstack([X[:8]] * 3)), {"activation": "relu"}, 20),
        (points(X), {"activation": "tanh", "hidden": [1]}, 1),
        (points(30 * X), {"activation": "relu"}, 20),
        (points(30 * X), {"activation": "tanh", "parameterization": "ntk"}, 40),
        (points(30 * X[:, :1]), {"activation": "relu", "hidden": [1]}, 20),
        ({"source": "auto_mpg", "train_size": 40}, PRESETS["auto-mpg-full"].spec["model"], 16),
    ],
    ids=["duplicates", "few parameters", "±30", "±30 saturated", "±30 on a line", "auto-mpg-full"],
)
def test_comparisons_and_sweep_cells_give_the_least_squares_errors(data, model, width):
    model = {"parameterization": "standard", "weight_std": 1, "bias_std": 1, **model}
    shared = {"data": data, "model": model, "training": {"epochs": 2}, "trials": 1}
    spec = NtkSpec.parse(shared | {"widths": [width]})
    sweep = SweepSpec.parse(shared | {"axes": {"width": [width]}, "kernel_predictors": PREDICTORS})
    compared, swept = first_record(NtkStudy, spec), first_record(SweepStudy, sweep)["kernel"]

    setup = NtkStudy(spec, LIBRARY).setup(spec.train_spec(width))
    start, train = starting_network(setup).astype("float64"), setup.data.train
    oracle, j, y = oracle_of(start), jacobian(start, train.x), train.y.ravel()
    w0, residual = oracle.flat(), y - oracle.forward(train.x)[0].ravel()
    inverse, rank = np.linalg.pinv(j, 1e-12), np.linalg.matrix_rank(j, rtol=1e-12)
    singular = np.linalg.svd(j, compute_uv=False)
    moves = {
        "linearized": inverse @ residual,
        "min_norm": inverse @ (residual + j @ w0) - w0,
        "uncorrected": inverse @ y - w0,
    }
    for part, rows in setup.data.parts.items():
        for name, move in moves.items():
            fit = oracle.forward(rows.x)[0].ravel() + jacobian(start, rows.x) @ move
            error = pytest.approx(np.mean((fit - rows.y.ravel()) ** 2), rel=1e-5, abs=1e-12)
            assert compared[f"{part}_mse"][name] == error
            assert swept[name][f"{part}_mse"] == error
    for kernel in (compared["kernel"], swept["linearized"]):
        assert kernel["rank"] == rank
        assert kernel["condition"] == pytest.approx((singular[0] / singular[rank - 1]) ** 2, 1e-4)
