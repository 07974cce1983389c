from typing import get_args

import numpy as np
import pytest

from descentlab.spec.model import Activation
from descentlab.tangent import empirical
from descentlab.tangent.empirical import differentiable, empirical_kernel, largest_eigenvalue
from tests.tangent.jacobian import jacobian, network_of, oracle_of, relative_error

NORMALISED = [{"units": 7, "layer_norm": True}, 5, {"units": 9, "layer_norm": True}]
MODELS = [
    *({"hidden": [6, 19], "activation": name} for name in get_args(Activation)),
    {"hidden": []},
    {"hidden": [], "input_norm": True},
    {"hidden": NORMALISED, "activation": "gelu"},
    {"hidden": NORMALISED, "activation": "relu", "input_norm": True},
    {"hidden": [{"units": 4, "activation": "sine", "dropout": 0.5}, 1, 3]},
]
X = np.random.default_rng(0).normal(size=(16, 3))


def moved(outputs, **model):
    """Away from the start, where every gain is 1 and every shift 0."""
    network = network_of(3, outputs, weight_std=1.3, bias_std=0.4, **model)
    noise = np.random.default_rng(1).normal(0, 0.3, network.parameter_count)
    network.set_flat(network.flat() + noise)
    return network


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("parameterization", ["standard", "ntk"])
@pytest.mark.parametrize("model", MODELS)
def test_every_product_equals_the_explicit_jacobians(model, parameterization, outputs):
    network = moved(outputs, parameterization=parameterization, **model)
    first, second = jacobian(network, X[:11]), jacobian(network, X[11:])
    kernel, vector = first @ first.T, np.sin(np.arange(len(first)))

    assert relative_error(empirical_kernel(network, X[:11]), kernel) < 1e-10
    assert relative_error(empirical_kernel(network, X[:11], X[11:]), first @ second.T) < 1e-10
    assert relative_error(empirical.kernel_times(network, X[:11], vector), kernel @ vector) < 1e-10
    along = differentiable(network).along_weights(X[:11])
    assert relative_error(along.ravel(), first @ oracle_of(network).flat()) < 1e-10


@pytest.mark.parametrize("outputs", [1, 3])
def test_tiles_of_uneven_size_join_up(monkeypatch, outputs):
    monkeypatch.setattr(empirical, "TILE", 7)
    network = moved(outputs, hidden=NORMALISED)
    full = jacobian(network, X) @ jacobian(network, X).T

    assert relative_error(empirical_kernel(network, X), full) < 1e-10
    assert relative_error(empirical_kernel(network, X[:9], X), full[: 9 * outputs]) < 1e-10


def test_a_float32_network_and_pixels_are_taken_in_float64():
    network = network_of(3, 2, dtype="float32", hidden=[8])
    pixels = np.random.default_rng(0).integers(0, 256, (5, 3), np.uint8)
    explicit = jacobian(network, pixels / 255)

    assert relative_error(empirical_kernel(network, pixels), explicit @ explicit.T) < 1e-10


@pytest.mark.parametrize(("rows", "outputs"), [(1, 1), (40, 2), (900, 1), (450, 3)])
def test_largest_eigenvalue_equals_lapacks_and_repeats(rows, outputs):
    network = moved(outputs, hidden=NORMALISED, input_norm=True)
    x = np.random.default_rng(2).normal(size=(rows, 3))
    found = largest_eigenvalue(network, x)

    assert found == pytest.approx(np.linalg.eigvalsh(empirical_kernel(network, x))[-1], rel=1e-9)
    assert found == largest_eigenvalue(network, x)


def test_largest_eigenvalue_of_a_kernel_too_large_to_build():
    x = np.random.default_rng(3).normal(1, 2, (100_000, 3))
    design = np.column_stack([x, np.ones(len(x))])
    expected = np.linalg.eigvalsh(design.T @ design)[-1]

    assert largest_eigenvalue(network_of(3, 1, hidden=[]), x) == pytest.approx(expected, rel=1e-9)


def test_largest_eigenvalue_of_zero_and_overflowing_kernels():
    silent = network_of(3, 1, hidden=[4], parameterization="ntk", bias_std=0)
    huge = network_of(
        3, 1, hidden=[30] * 64, parameterization="ntk", weight_std=100, activation="relu"
    )

    assert largest_eigenvalue(silent, 0 * X) == 0
    assert largest_eigenvalue(huge, 1e30 * X) == np.inf
