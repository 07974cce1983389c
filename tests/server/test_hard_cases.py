"""Inputs that trip up similar tools, through REST."""

import math

import numpy as np
import pytest

from tests.support.reference import small


def points(x, y, **data):
    return {"source": "points", "x": x, "y": y, "test_fraction": 0, **data}


def parameters(server, job_id, epoch):
    layers = server.get(f"jobs/{job_id}/weights", epoch=epoch)["layers"]
    return np.concatenate([np.ravel(layer[part]) for layer in layers for part in layer])


def test_logits_of_two_thousand_give_a_finite_cost_and_gradient(server):
    spec = {
        "data": points([-1, 1], ["b", "a"]),
        "model": {"hidden": []},
        "training": {"optimizer": "sgd", "learning_rate": 1, "epochs": 1},
        "initial_weights": {"layers": [{"weight": [[2000]], "bias": [0]}]},
    }
    result = server.get(f"jobs/{server.finish(spec)}/result")
    assert result["history"]["train_cost"] == [2000, 1999]


def test_evaluation_under_dropout_is_the_plain_forward_pass(server):
    job_id = server.finish(small(data=points([-1, 1], [-1.0, 1.0], task="regression")))
    a = np.array([0.5])
    for layer in server.get(f"jobs/{job_id}/weights")["layers"]:
        a = np.tanh(z := layer["weight"] @ a + layer["bias"])
    predictions = server.post(f"jobs/{job_id}/predict", {"x": [[0.5]] * 2})["predictions"]
    assert predictions == pytest.approx([z[0]] * 2, abs=1e-5)


def test_adams_first_step_moves_each_weight_by_the_rate(server):
    job_id = server.finish(small({"epochs": 1, "batch_size": "full", "dropout": 0}))
    step = parameters(server, job_id, 1) - parameters(server, job_id, 0)
    np.testing.assert_allclose(abs(step), 0.01, rtol=1e-2)


@pytest.mark.parametrize(
    "data",
    [points([[7, 0], [7, 1]], ["a", "b"]), points([[1, 2]], [3.5], task="regression")],
    ids=["a constant column", "one row"],
)
def test_odd_data_trains_with_a_batch_that_is_larger_than_it(server, data):
    job_id = server.finish(small({"batch_size": 1000, "dropout": 0}, data=data))
    costs = server.get(f"jobs/{job_id}/result")["history"]["train_cost"]
    assert all(map(math.isfinite, costs))
    assert costs[-1] < costs[0]
