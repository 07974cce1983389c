import numpy as np
import pytest

from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.experiments.sweep.cell import least_squares


@pytest.mark.parametrize("shape", [(30, 8), (8, 30), (12, 12)])
def test_least_squares_is_the_pseudo_inverse_or_the_ridge_formula(shape):
    rng = np.random.default_rng(0)
    features, y = rng.normal(size=shape), rng.normal(size=(shape[0], 2))
    features[:, 0], features[1] = 0, features[2] * (np.arange(shape[1]) > 0)  # dead, and repeated
    ridged = np.linalg.solve(features.T @ features + 0.7 * np.eye(shape[1]), features.T @ y)
    assert least_squares(features, y, 0) == pytest.approx(np.linalg.pinv(features, 1e-10) @ y)
    assert least_squares(features, y, 0.7) == pytest.approx(ridged)


def test_features_that_are_all_off_give_zero_weights():
    assert (least_squares(np.zeros((5, 2)), np.ones((5, 1)), 0) == 0).all()


@pytest.mark.parametrize(
    ("data", "model", "score"),
    [
        ({"source": "auto_mpg"}, {}, "mse"),
        ({"source": "auto_mpg"}, {"parameterization": "ntk", "input_norm": True}, "mse"),
        ({"source": "spiral"}, {}, "accuracy"),
        ({"source": "spiral", "classes": 3}, {}, "accuracy"),
    ],
)
def test_an_exact_fit_opens_as_a_run_with_the_same_scores(sweep, data, model, score):
    done = sweep(
        {
            "method": "random_features",
            "data": {**data, "train_size": 20},
            "model": {"activation": "relu", **model},
            "axes": {"width": [400]},
            "trials": 2,
        }
    )
    run = Run(resolve(done.train_spec(1), done.library))
    run.advance()
    metrics = done.records[1]["metrics"]
    assert run.metrics[f"test_{score}"] == pytest.approx(metrics[f"test_{score}"])
    assert metrics[f"train_{score}"] == pytest.approx(0 if score == "mse" else 1)


def test_the_fit_agrees_with_numpy_from_the_same_hidden_layer(sweep):
    done = sweep(
        {
            "method": "random_features",
            "data": {"source": "auto_mpg", "train_size": 50},
            "model": {"activation": "relu"},
            "axes": {"width": [500]},
            "ridge": 2,
            "trials": 1,
        }
    )
    spec = done.train_spec(0)
    (hidden, _), data = spec.initial_weights.layers, resolve(spec, done.library).data
    assert np.std(hidden.weight) == pytest.approx(1 / 3, rel=0.05)
    train, test = (
        np.maximum(rows.x @ np.transpose(hidden.weight) + hidden.bias, 0)
        for rows in (data.train, data.test)
    )
    weights = train.T @ np.linalg.solve(train @ train.T + 2 * np.eye(50), data.train.y)
    record = done.records[0]
    assert record["metrics"]["test_mse"] == pytest.approx(
        np.mean((test @ weights - data.test.y) ** 2)
    )
    assert record["weight_norm"] == pytest.approx(np.linalg.norm(weights))
    assert record["parameters"] == 500
