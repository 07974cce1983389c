"""Each method of multiplying, reached through networks whose shapes choose it."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import Objective
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.spec.model import Model
from descentlab.spec.training import Training
from tests.oracle import Oracle


def problem(inputs, hidden, outputs, rows, dtype, activation="relu"):
    model = Model(hidden=hidden, activation=activation, init="uniform")
    network = Network.initialised(Architecture.of(model, inputs, outputs, dtype), 0)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, inputs)) * (rng.random((rows, inputs)) < 0.3)
    return network, x, rng.normal(size=(rows, outputs))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-13), ("float32", 2e-6)])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("rows", [1, 5, 17, 49, 256])
@pytest.mark.parametrize(
    ("inputs", "hidden", "outputs"),
    [(100, [113, 257], 1), (1100, [129], 2), (300, [], 1), (48, [1, 128, 1100], 130)],
)
def test_a_step_agrees_with_the_oracle(inputs, hidden, outputs, rows, activation, dtype, tolerance):
    network, x, y = problem(inputs, hidden, outputs, rows, dtype, activation)
    oracle = Oracle(network.architecture.model, network.weights(), "QUADRATIC")
    training = Training(optimizer="sgd", batch_size="full", epochs=1, l2=1)
    Descent(network, Objective.QUADRATIC, training, 0, {"train": (x, y)}).descend(1)
    oracle.train(x, y, training, 0)
    np.testing.assert_allclose(network.flat(), oracle.flat(), atol=tolerance)
    # The padding must stay zero, or it would leak into later sums.
    assert np.count_nonzero(network.parameters) == np.count_nonzero(network.flat())


def test_helper_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr("descentlab.engine.simd.threads.REST_SECONDS", 0)

    def trained(helpers):
        monkeypatch.setattr("descentlab.engine.simd.threads.spare_cores", lambda: helpers)
        network, x, y = problem(20, [600, 600], 3, 300, "float32")
        training = Training(batch_size="full", dropout=0.1)
        descent = Descent(network, Objective.QUADRATIC, training, 0, {"train": (x, y)})
        descent.descend(10)
        return network.flat().tobytes(), descent.score("train")

    assert trained(0) == trained(1) == trained(3)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="It names an x86 processor")
def test_the_engine_is_right_without_avx512():
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+popcnt"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "oracle and float32"]
    result = subprocess.run(command, env=os.environ | haswell, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
