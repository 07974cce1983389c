import json
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from scipy.special import roots_legendre

from descentlab.spec.model import Activation, Model
from descentlab.tangent import infinite
from descentlab.tangent.empirical import empirical_kernel
from descentlab.tangent.infinite import MOMENTS, Gaussians, infinite_kernels, why_no_limit
from tests.oracle import ACTIVATIONS
from tests.tangent.jacobian import network_of, relative_error

REFERENCE = json.loads(Path(__file__).with_name("reference_kernels.json").read_text())
LEGENDRE = roots_legendre(400)
X = np.random.default_rng(0).normal(size=(6, 3))


@pytest.mark.parametrize("case", REFERENCE["cases"])
def test_kernels_equal_those_of_neural_tangents(case):
    scales = {name: case[name] for name in ("activation", "weight_std", "bias_std")}
    model = Model(hidden=[1] * case["hidden_layers"], parameterization="ntk", **scales)
    kernels = infinite_kernels(model, np.array(REFERENCE["inputs"]))

    np.testing.assert_allclose(kernels.nngp, case["nngp"], rtol=1e-6, atol=1e-12)
    np.testing.assert_allclose(kernels.ntk, case["ntk"], rtol=1e-6, atol=1e-12)


def integrated(function, std_u, std_v, correlation):
    """E[f(u) f(v)] in polar coordinates, split at the angles where u or v changes sign."""
    nodes, weights = LEGENDRE
    radius = 4.5 * (nodes + 1)
    radial = 4.5 * weights * radius * np.exp(-(radius**2) / 2) / (2 * np.pi)
    apart, total = np.arccos(correlation), 0
    edges = [0, apart, np.pi, np.pi + apart, 2 * np.pi]
    for low, high in pairwise(edges):
        angle = (low + (high - low) * (nodes + 1) / 2)[:, None]
        u, v = std_u * radius * np.sin(angle), std_v * radius * np.sin(angle - apart)
        total += (high - low) / 2 * weights @ (function(u) * function(v)) @ radial
    return total


@pytest.mark.parametrize("name", get_args(Activation))
@pytest.mark.parametrize(
    ("std_u", "std_v", "correlation"), [(1, 1, 1), (0.1, 2, -0.6), (1.5, 0.7, 0.3), (30, 25, 0.999)]
)
def test_moments_equal_a_brute_force_integral(name, std_u, std_v, correlation):
    pair = Gaussians(*np.array([[std_u**2], [std_v**2], [correlation * std_u * std_v]], float))
    expected = [integrated(f, std_u, std_v, correlation) for f in ACTIVATIONS[name]]

    np.testing.assert_allclose(np.ravel(MOMENTS[name](pair)), expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(
    "layers",
    [
        *([{"activation": name}] * 2 for name in get_args(Activation)),
        [{"activation": "relu", "layer_norm": True}, {"activation": "tanh", "layer_norm": True}],
    ],
)
def test_wider_networks_come_closer_to_the_limit(layers):
    def distance(width):
        hidden = [{**layer, "units": width} for layer in layers]
        model = {"hidden": hidden, "parameterization": "ntk", "weight_std": 1.4, "bias_std": 0.3}
        kernels = [empirical_kernel(network_of(3, 2, seed, **model), X) for seed in range(8)]
        limit = np.kron(infinite_kernels(Model(**model), X).ntk, np.eye(2))
        return np.mean([np.linalg.norm(kernel - limit) for kernel in kernels]) / np.linalg.norm(
            limit
        )

    narrow, wide = distance(24), distance(600)

    # Theory says 1/√width: a fifth.
    assert wide < min(narrow / 3, 0.15)


def test_tiles_cross_kernels_and_pixels_agree(monkeypatch):
    model = Model(parameterization="ntk", activation="relu")
    pixels = np.random.default_rng(0).integers(0, 256, (11, 3), np.uint8)
    whole = np.array(infinite_kernels(model, pixels / 255))
    monkeypatch.setattr(infinite, "TILE", 4)

    assert relative_error(np.array(infinite_kernels(model, pixels)), whole) < 1e-13
    assert (
        relative_error(np.array(infinite_kernels(model, pixels[:5], pixels)), whole[:, :5]) < 1e-13
    )


def test_models_without_a_limit_say_why():
    assert "standard parameterization" in why_no_limit(Model())
    assert "Input normalisation" in why_no_limit(Model(parameterization="ntk", input_norm=True))
    assert why_no_limit(Model(parameterization="ntk")) is None
