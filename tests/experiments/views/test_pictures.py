"""The bent space, the cost surface, the output layer and the thinned networks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from scipy.spatial.distance import pdist

from descentlab.experiments.views.lessons import (
    cost_hill,
    cost_surface,
    descent_path,
    ensemble,
    outputs_at,
)
from descentlab.experiments.views.space import bent_space
from descentlab.spec.refusal import Refusal
from tests.experiments.runs import finish, start
from tests.oracle import Oracle, cost_and_delta, row_order

SHORT = {"epochs": 5}


def oracle_of(run):
    return Oracle(run.spec.model, run.model.network.weights(), run.setup.objective.name)


def places(stage):
    return stage["places"].reshape(-1, 2)


def test_layers_of_two_units_are_drawn_as_they_are():
    run = finish(data={"samples": 80}, model={"hidden": [2, 2]}, training=SHORT)
    view = bent_space(run)
    inputs = places(view["stages"][0])
    assert len(inputs) == 60 + np.prod(view["lines"])
    assert_allclose(inputs[:60], run.setup.data.train.x, atol=1e-6)
    _, saved = oracle_of(run).forward(inputs)
    for stage, (a, *_) in zip(view["stages"], saved[1:], strict=True):
        assert_allclose(places(stage), a, atol=1e-5)


def test_a_wider_layer_is_projected_on_its_principal_plane():
    run = finish(data={"samples": 80, "classes": 3}, model={"hidden": [6, 90]}, training=SHORT)
    _, saved = oracle_of(run).forward(run.setup.data.train.x)
    for stage, (a, *_) in zip(bent_space(run)["stages"][1:], saved[2:], strict=True):
        u, s, _ = np.linalg.svd(a - a.mean(axis=0), full_matrices=False)
        assert stage["kept"] == pytest.approx((s[:2] ** 2).sum() / (s**2).sum(), rel=1e-4)
        assert_allclose(pdist(places(stage)[:60]), pdist(u[:, :2] * s[:2]), atol=1e-3)


@pytest.mark.parametrize("parameterization", ["standard", "ntk"])
@pytest.mark.parametrize("hidden", [[], [1], [2], [8, 8], [100]])
def test_the_line_in_the_last_layer_is_the_networks_boundary(hidden, parameterization):
    model = {"hidden": hidden, "parameterization": parameterization}
    run = finish(data={"samples": 80}, model=model, training=SHORT)
    stages = bent_space(run)["stages"]
    *slopes, offset = stages[-1]["boundary"]
    logits, _ = oracle_of(run).forward(places(stages[0]))
    assert_allclose(places(stages[-1]) @ slopes + offset, logits[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    "spec",
    [
        {"data": {"source": "sine"}},
        {"data": {"source": "two_scales"}},
        {"data": {"features": ["x1*x2"]}},
        {"data": {"samples": 2, "test_fraction": 0}},
        {"data": {"source": "points", "x": [1], "y": [2.5], "test_fraction": 0}},
        {"model": {"init": "zeros"}},
        {"model": {"input_norm": True}},
        {
            "data": {
                "source": "points",
                "x": [1e30, -1e30, 3],
                "y": [0.5, 1, 7],
                "standardize": False,
            },
            "model": {"hidden": [60] * 16, "activation": "relu", "init": "randn"},
        },
    ],
)
def test_any_run_has_a_space(spec):
    view = bent_space(finish(**spec, training=SHORT))
    for stage in view["stages"]:
        assert places(stage).shape == (len(view["y"]) + np.prod(view["lines"]), 2)
        assert np.isfinite(stage["places"]).all()


def line_fit(batch):
    training = {"optimizer": "sgd", "learning_rate": 0.1, "batch_size": batch, "epochs": 3}
    data = {"source": "cubic", "samples": 200, "test_fraction": 0}
    run = finish(seed=3, data=data, model={"hidden": []}, training=training)
    rows = run.setup.data.train
    return run, rows.x[:, 0].astype(float), rows.y[:, 0].astype(float)


def test_the_cost_surface_is_the_squared_error():
    run, x, y = line_fit(1)
    view = cost_surface(run)
    errors = view["weight"][None, :, None] * x + view["bias"][:, None, None] - y
    assert_allclose(view["cost"], (errors**2).mean(axis=2) / 2, rtol=1e-4)
    best = view["minimum"]
    assert_allclose([best["weight"], best["bias"]], np.polyfit(x, y, 1), atol=1e-5)


@pytest.mark.parametrize("batch", [1, 7, 150, 200])
def test_the_path_has_every_step_of_the_descent(batch):
    run, x, y = line_fit(batch)
    view = descent_path(run)
    steps = [np.array([view["weight"][0], view["bias"][0]])]
    for epoch in range(3):
        for rows in np.split(row_order(3, epoch, 200), range(batch, 200, batch)):
            error = steps[-1][0] * x[rows] + steps[-1][1] - y[rows]
            steps.append(steps[-1] - 0.1 * np.array([(error * x[rows]).mean(), error.mean()]))
    assert_allclose(np.column_stack([view["weight"], view["bias"]]), steps, atol=1e-4)
    assert [view["weight"][-1], view["bias"][-1]] == run.model.network.flat().tolist()


def test_outputs_at_a_place():
    run = finish(data={"classes": 4}, training=SHORT)
    raw = run.setup.data.samples.x[run.setup.data.train.index].astype(float)
    z, _ = oracle_of(run).forward((np.array([[1.5, -4]]) - raw.mean(axis=0)) / raw.std(axis=0))
    view = outputs_at(run, 1.5, -4)
    assert_allclose(view["z"], z[0], atol=1e-5)
    assert_allclose(view["a"], special.softmax(z[0]), atol=1e-5)


@pytest.mark.parametrize("cost", ["quadratic", "binary_cross_entropy"])
def test_the_hill_is_the_cost_and_its_slope(cost):
    run = finish(data={"samples": 40}, training={**SHORT, "cost": cost})
    view = cost_hill(run)
    margins = np.array(view["curve"]["margin"])[:, None]
    height, slope = cost_and_delta(run.setup.objective.name, margins, 1)
    assert_allclose(view["curve"]["cost"], height, atol=1e-6)
    assert_allclose(view["curve"]["slope"], slope[:, 0], atol=1e-6)
    assert np.mean(view["rows"]["cost"]) == pytest.approx(run.metrics["train_cost"], rel=1e-5)


def test_a_thinned_network_is_the_whole_less_some_units():
    data = {"source": "sine", "standardize": False}
    run = finish(data=data, model={"hidden": [3]}, training={**SHORT, "dropout": 0.25})
    view, oracle = ensemble(run), oracle_of(run)
    grid = np.linspace(-6, 6, len(view["whole"]))[:, None]
    masks = [np.array(kept) / 0.75 for kept in np.ndindex(2, 2, 2)]
    possible = np.array([oracle.forward(grid, [mask])[0][:, 0] for mask in masks])
    for member in view["members"]:
        assert np.abs(possible - member).max(axis=1).min() < 1e-5
    assert_allclose(view["whole"], oracle.forward(grid)[0][:, 0], atol=1e-5)
    assert view["mse"]["whole"] == pytest.approx(run.metrics["test_mse"], rel=1e-5)


@pytest.mark.parametrize(
    ("view", "source", "reason"),
    [
        (cost_surface, "sine", "two parameters"),
        (descent_path, "sine", "two parameters"),
        (cost_hill, "sine", "two classes"),
        (ensemble, "spiral", "regression on one input"),
        (lambda run: outputs_at(run, 0, 0), "sine", "two inputs"),
    ],
)
def test_a_view_that_does_not_suit_the_run_says_why(view, source, reason):
    with pytest.raises(Refusal, match=reason):
        view(start(data={"source": source}))
