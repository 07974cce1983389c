"""The explicit Jacobian, from the NumPy oracle, that the kernels are checked against."""

import numpy as np

from descentlab.engine.architecture import Architecture
from descentlab.engine.network import Network
from descentlab.spec.model import Model
from tests.oracle import Oracle


def network_of(inputs, outputs, seed=0, dtype="float64", **model):
    return Network.initialised(Architecture.of(Model(**model), inputs, outputs, dtype), seed)


def oracle_of(network):
    return Oracle(network.architecture.model, network.weights(), "QUADRATIC")


def jacobian(network, x):
    """(rows × outputs) × parameters. A target one below an output makes that output's δ 1."""
    oracle, rows = oracle_of(network), []
    for row in x[:, None]:
        z = oracle.forward(row)[0]
        rows += [oracle.flat(oracle.gradient(row, z - unit)) for unit in np.eye(z.shape[1])]
    return np.array(rows)


def relative_error(found, expected):
    assert found.shape == expected.shape
    return np.abs(found - expected).max() / np.abs(expected).max()
