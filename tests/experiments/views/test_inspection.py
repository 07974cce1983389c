"""The inspector, the sum over paths and the vitals, against the NumPy oracle."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

from descentlab.experiments.views.health import health
from descentlab.experiments.views.inspection import inspection, path_sum
from descentlab.spec.refusal import Refusal
from tests.experiments.runs import finish
from tests.oracle import ACTIVATIONS, Oracle

MIXED = [{"units": 4, "activation": "gelu"}, {"units": 3, "activation": "sigmoid"}]
CASES = {
    "two classes": {"model": {"hidden": [3, 2]}},
    "no hidden layer": {"model": {"hidden": []}},
    "softmax": {"data": {"classes": 3}, "model": {"hidden": MIXED}},
    "quadratic classes": {"model": {"hidden": [3]}, "training": {"cost": "quadratic"}},
    "regression": {"data": {"source": "sine"}, "model": {"hidden": [4, 4], "activation": "erf"}},
    "features": {"data": {"features": ["x1^2", "x2", "x1*x2"]}, "model": {"hidden": [2, 2, 2]}},
    "ntk": {"model": {"hidden": [3, 3], "parameterization": "ntk", "weight_std": 1.5}},
    "dropout": {"model": {"hidden": [5, 3]}, "training": {"dropout": 0.4}},
    "normalised": {"model": {"hidden": [{"units": 5, "layer_norm": True}, 3]}},
}
CLOSE = {"rtol": 1e-3, "atol": 1e-5}


def trained(data=None, model=None, training=None):
    """A run of three epochs, and the oracle with its weights."""
    run = finish(
        data={"samples": 60, **(data or {})},
        model=model,
        training={"epochs": 3, **(training or {})},
    )
    return run, Oracle(run.spec.model, run.model.network.weights(), run.setup.objective.name)


def arrays(run, part="train", rows=slice(None)):
    chosen = run.setup.data.parts[part]
    return chosen.x[rows].astype(float), run.setup.targets(chosen.y[rows]).astype(float)


def nudged(oracle, x, y, layer, at, h=1e-6):
    weight, costs = oracle.p[layer, "weight"], []
    for step in (h, -2 * h):
        weight[at] += step
        costs.append(oracle.cost(x, y))
    weight[at] += h
    return (costs[0] - costs[1]) / (2 * h)


@pytest.mark.parametrize("part", ["train", "test"])
@pytest.mark.parametrize("case", CASES)
def test_each_number_is_the_oracles(case, part):
    run, oracle = trained(**CASES[case])
    x, y = arrays(run, part, slice(4, 5))
    before = run.model.network.flat()
    view = inspection(run, int(run.setup.data.parts[part].index[4]))
    gradient, (logits, saved) = oracle.gradient(x, y), oracle.forward(x)

    assert view["example"]["part"] == part
    assert view["cost"] == pytest.approx(oracle.cost(x, y), rel=1e-4)
    assert_allclose(view["layers"][-1]["z"], logits[0], **CLOSE)
    for number, layer in enumerate(view["layers"], 1):
        s, beta = oracle.scales(number)
        below, weight = saved[number][0][0], oracle.p[number, "weight"]
        assert layer["shape"] == list(weight.shape)
        assert_allclose(layer["below"], below, **CLOSE)
        assert_allclose(layer["z"], s * weight @ below + beta * oracle.p[number, "bias"], **CLOSE)
        assert_allclose(layer["delta"], gradient[number, "bias"] / beta, **CLOSE)
        assert_allclose(layer["gradient"], gradient[number, "weight"], **CLOSE)
        check = layer["check"]
        slope = nudged(oracle, x, y, number, (check["unit"], check["input"]))
        assert check["backpropagation"] == pytest.approx(slope, rel=1e-3)
        assert check["finite_difference"] == pytest.approx(slope, rel=2e-3, abs=1e-4)
    for layer, above in zip(view["layers"], view["layers"][1:], strict=False):
        assert layer["a"] == above["below"]
    assert np.array_equal(run.model.network.flat(), before)


@pytest.mark.parametrize(
    ("case", "layer", "name", "expected"),
    [
        ("two classes", 0, "delta", "δ1=(W2)⊤δ2⊙tanh′(z1)"),
        ("two classes", 2, "delta", "δ3=a3−y"),
        ("quadratic classes", 1, "delta", "δ2=(a2−y)⊙σ′(z2)"),
        ("softmax", 0, "a", "a1=GELU(z1)"),
        ("softmax", 2, "a", "a3=softmax(z3)"),
        ("regression", 2, "a", "a3=z3"),
        ("ntk", 1, "z", "z2=sW2a1+βb2"),
        ("normalised", 0, "a", "a1=tanh(LN(z1))"),
    ],
)
def test_equations_are_those_of_this_network(case, layer, name, expected):
    equation = inspection(trained(**CASES[case])[0])["layers"][layer]["equations"][name]
    assert "".join(ElementTree.fromstring(equation).itertext()) == expected


def test_a_wide_layer_gives_a_corner_of_its_gradient():
    run, oracle = trained({"source": "two_scales"}, {"hidden": [40]})
    x, y = arrays(run, rows=slice(1))
    first = inspection(run)["layers"][0]
    assert first["shape"] == [40, 100]
    assert set(first["sources"]) == set(np.argsort(-np.abs(x[0]))[:16])
    whole = oracle.gradient(x, y)[1, "weight"]
    assert_allclose(first["gradient"], whole[:16, first["sources"]], **CLOSE)


def test_a_row_that_the_run_does_not_use_is_refused():
    with pytest.raises(Refusal, match="no row 60"):
        inspection(trained(model={})[0], 60)


@pytest.mark.parametrize("case", [name for name in CASES if name != "normalised"])
def test_the_paths_add_up_to_the_derivative(case):
    run, oracle = trained(**CASES[case])
    view = path_sum(run)
    slope = nudged(oracle, *arrays(run, rows=slice(1)), 1, (0, 0))
    assert len({tuple(path["units"]) for path in view["paths"]}) == math.prod(view["sizes"][2:])
    assert sum(math.prod(p["factors"]) for p in view["paths"]) == pytest.approx(slope, rel=1e-3)
    assert view["sum"] == pytest.approx(view["backpropagation"], rel=1e-4)
    assert view["finite_difference"] == pytest.approx(slope, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("model", [{"hidden": [2, 17]}, CASES["normalised"]["model"]])
def test_too_many_paths_are_refused(model):
    with pytest.raises(Refusal, match="at most 16"):
        path_sum(trained(model=model)[0])


@pytest.mark.parametrize("case", CASES)
def test_gradient_norms_and_spreads(case):
    run, oracle = trained(**CASES[case])
    x, y = arrays(run)
    gradient, (logits, _) = oracle.gradient(x, y), oracle.forward(x)
    layers = health(run)["layers"]
    norms = [np.linalg.norm(gradient[n, "weight"]) for n in range(1, len(layers) + 1)]
    assert_allclose([layer["gradient_norm"] for layer in layers], norms, **CLOSE)
    assert layers[-1]["z"]["spread"] == pytest.approx(logits.std(), rel=1e-4)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_histograms_and_idle_units(activation):
    data = {"source": "blobs", "standardize": False, "features": ["x1^2", "x2^2"]}
    run, oracle = trained(data, {"hidden": [30], "activation": activation, "init": "randn"})
    z = arrays(run)[0] @ oracle.p[1, "weight"].T + oracle.p[1, "bias"]
    function, slope = ACTIVATIONS[activation]
    layer = health(run)["layers"][0]
    for drawn, values in ((layer["z"], z), (layer["a"], function(z))):
        counts, _ = np.histogram(values, len(drawn["shares"]), drawn["range"])
        assert counts.sum() == values.size
        assert_allclose(drawn["shares"], counts / values.size, atol=1.5 / values.size)
    if activation == "relu":
        assert layer["dead"] == (z <= 0).all(axis=0).mean() > 0
    else:
        assert layer["saturated"] == pytest.approx((slope(z) < 0.05 * slope(0)).mean(), abs=1e-3)
