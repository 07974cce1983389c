import numpy as np
import pytest

from descentlab.engine.architecture import Architecture
from descentlab.engine.network import Network
from descentlab.spec.model import Model
from tests.oracle import ACTIVATIONS

pytestmark = [
    pytest.mark.parametrize("dtype", ["float32", "float64"]),
    pytest.mark.parametrize("name", ACTIVATIONS),
]


def activate(name, z):
    """σ(z) and σ′(z), from a hidden unit whose weight is 1."""
    network = Network(Architecture.of(Model(hidden=[1], activation=name), 1, 1, z.dtype.name))
    network.layers[0].weight[:] = 1
    hidden = network.trace(z[:, None])[1]
    return hidden.a[:, 0], hidden.slope[:, 0]


def test_values_and_slopes_are_within_a_few_roundings(name, dtype):
    far = np.geomspace(20, 3000, 500)
    z = np.concatenate([np.linspace(-20, 20, 40_001), far, -far]).astype(dtype)
    rounding = 8 * np.finfo(dtype).eps
    for ours, exact in zip(activate(name, z), ACTIVATIONS[name], strict=True):
        np.testing.assert_allclose(ours, exact(z.astype(float)), rtol=rounding, atol=rounding)


def test_small_values_keep_their_digits(name, dtype):
    z = np.geomspace(1e-15, 0.1, 500).astype(dtype)
    exact = ACTIVATIONS[name][0](z.astype(float))
    np.testing.assert_allclose(activate(name, z)[0], exact, rtol=16 * np.finfo(dtype).eps)


def test_nan_is_not_hidden(name, dtype):
    assert np.isnan(activate(name, np.array([np.nan], dtype))[0]).all()
