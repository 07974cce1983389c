"""Seeded draws of networks and data that mix every option of the engine."""

from types import SimpleNamespace

import numpy as np

from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import Objective
from descentlab.engine.network import Network
from descentlab.spec.model import Model
from tests.oracle import ACTIVATIONS, Oracle


def pick(rng, *options):
    return options[rng.integers(len(options))]


def random_case(seed, dtype="float64", widths=(1, 3, 8, 17, 33, 70), rows=(1, 2, 7, 23, 110)):
    rng = np.random.default_rng(seed)

    def layer():
        units = pick(rng, *widths)
        return {
            "units": units,
            "activation": pick(rng, *ACTIVATIONS),
            "dropout": pick(rng, None, None, 0.25),
            # Normalising one or two units leaves only their signs, and rounding decides the rest.
            "layer_norm": units > 2 and pick(rng, False, False, True),
        }

    inputs, objective = pick(rng, 1, 2, 9, 20), pick(rng, *Objective)
    outputs = pick(rng, 2, 3, 18) if "SOFTMAX" in objective.name else pick(rng, 1, 3, 18)
    model = Model(
        hidden=[layer() for _ in range(rng.integers(4))],
        init=pick(rng, "normalized", "uniform"),
        input_norm=inputs > 2 and pick(rng, False, True),
        parameterization=pick(rng, "standard", "ntk"),
        weight_std=1.3,
        bias_std=0.4,
    )
    network = Network.initialised(Architecture.of(model, inputs, outputs, dtype), seed)
    network.set_flat(network.flat() + rng.normal(0, 0.05, network.parameter_count))
    x = rng.normal(size=(pick(rng, *rows), inputs))
    if objective == Objective.QUADRATIC:
        y = targets = rng.normal(size=(len(x), outputs))
    else:
        y = rng.integers(max(outputs, 2), size=len(x))
        targets = np.eye(outputs)[y] if outputs > 1 else y[:, None]
    oracle = Oracle(model, network.weights(), objective.name)
    return SimpleNamespace(
        rng=rng, network=network, objective=objective, oracle=oracle, x=x, y=y, targets=targets
    )
