import numpy as np
import pytest

from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import Objective
from descentlab.engine.network import Network
from descentlab.spec.model import Model
from tests.engine.cases import random_case


@pytest.mark.parametrize("seed", range(120))
def test_every_gradient_agrees_with_central_differences(seed):
    case = random_case(seed, widths=(1, 3, 5, 9), rows=(1, 2, 7))
    network, start = case.network, case.network.flat()
    gradient = network.gradient(case.x, case.y, case.objective).flat()

    def cost(index, step):
        moved = start.copy()
        moved[index] += step
        network.set_flat(moved)
        return network.cost(case.x, case.y, case.objective)[0]

    differences = [(cost(i, 1e-6) - cost(i, -1e-6)) / 2e-6 for i in range(len(start))]
    np.testing.assert_allclose(gradient, differences, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 2e-5)])
@pytest.mark.parametrize("seed", range(60))
def test_logits_cost_and_gradient_agree_with_the_oracle(seed, dtype, tolerance):
    case = random_case(seed, dtype, widths=(1, 3, 17, 33, 70, 128, 256, 300))
    network, oracle, x = case.network, case.oracle, case.x
    pairs = [
        (network.logits(x), oracle.forward(x)[0]),
        (network.cost(x, case.y, case.objective)[0], oracle.cost(x, case.targets)),
        (
            network.gradient(x, case.y, case.objective).flat(),
            oracle.flat(oracle.gradient(x, case.targets)),
        ),
    ]
    for ours, expected in pairs:
        np.testing.assert_allclose(ours, expected, atol=tolerance * max(np.abs(expected).max(), 1))


@pytest.mark.parametrize("seed", range(20))
def test_a_trace_holds_the_terms_of_the_gradient(seed):
    case = random_case(seed)
    _, output_delta = case.network.cost(case.x, case.y, case.objective)
    traces = case.network.trace(case.x, output_delta / len(case.x))
    expected = case.oracle.gradient(case.x, case.targets)
    for index, layer in enumerate(case.network.layers, 1):
        ours = layer.weight_scale * traces[index].delta.T @ traces[index - 1].a
        np.testing.assert_allclose(ours, expected[index, "weight"], atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_the_terms_sum_to_every_parameters_gradient(seed):
    case = random_case(seed)
    _, output_delta = case.network.cost(case.x, case.y, case.objective)
    ours = {}
    for term in case.network.terms(case.x, output_delta / len(case.x)):
        ours[term.names[-1]] = term.bias_scale * term.delta.sum(0)
        if term.a is not None:
            ours[term.names[0]] = term.weight_scale * term.delta.T @ term.a
    flat = np.concatenate([ours[name].ravel() for name in case.network.architecture.shapes])
    expected = case.oracle.flat(case.oracle.gradient(case.x, case.targets))
    np.testing.assert_allclose(flat, expected, atol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("objective", "cost", "delta"),
    [
        (Objective.BINARY_CROSS_ENTROPY, 4000, [1, -1]),
        (Objective.SOFTMAX_CROSS_ENTROPY, 4000, [1, -1]),
        (Objective.SIGMOID_QUADRATIC, 1, [0, 0]),
    ],
)
def test_logits_of_2000_give_a_finite_cost_and_gradient(dtype, objective, cost, delta):
    network = Network(Architecture.of(Model(hidden=[]), 1, 2, dtype))
    network.layers[0].weight[:, 0] = [2000, -2000]
    x, y = np.ones((1, 1)), np.array([1])
    assert network.cost(x, y, objective)[0] == cost
    assert network.gradient(x, y, objective).layers[0].bias.tolist() == delta


def test_pixel_bytes_stand_for_zero_to_one():
    network = Network.initialised(Architecture.of(Model(), 37, 3, "float64"), 0)
    pixels = np.random.default_rng(0).integers(256, size=(5, 37), dtype=np.uint8)
    np.testing.assert_allclose(network.logits(pixels), network.logits(pixels / 255), atol=1e-14)


def test_rows_of_the_wrong_shape_never_reach_a_kernel():
    network = Network(Architecture.of(Model(), 3, 2))
    with pytest.raises(ValueError, match="3 inputs"):
        network.logits(np.zeros((4, 2)))
    with pytest.raises(ValueError, match="Targets"):
        network.cost(np.zeros((4, 3)), np.zeros((3, 2)), Objective.QUADRATIC)
