from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest

from descentlab.engine.activations import ACTIVATIONS
from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import COSTS, Objective
from descentlab.engine.network import Network, flattened, nested
from descentlab.engine.optimizers import OPTIMIZERS
from descentlab.spec.model import Activation, Model
from descentlab.spec.training import Cost, Optimizer
from tests.engine.cases import random_case


def test_each_table_has_the_specs_choices():
    assert set(ACTIVATIONS) == set(get_args(Activation))
    assert set(OPTIMIZERS) == set(get_args(Optimizer))
    assert {objective.name.lower() for objective in COSTS} == {*get_args(Cost), "sigmoid_quadratic"}
    assert list(Objective) == list(range(len(COSTS)))


def test_compiled_code_refuses_a_choice_that_it_lacks():
    network = Network(Architecture.of(Model(), 1, 1))
    # In a thread of its own, as the processor's mode is left as the kernel set it.
    with ThreadPoolExecutor(1) as thread, pytest.raises(ValueError, match="no such choice"):
        thread.submit(network.cost, np.ones((1, 1)), np.ones((1, 1)), len(COSTS)).result()


def test_parameters_go_by_name():
    model = Model(hidden=[{"units": 3, "layer_norm": True}], input_norm=True)
    network = Network(Architecture.of(model, 4, 2))
    assert list(network.architecture.shapes.items()) == [
        ("input_norm.gain", (4,)),
        ("input_norm.shift", (4,)),
        ("layers.0.weight", (3, 4)),
        ("layers.0.bias", (3,)),
        ("layers.0.gain", (3,)),
        ("layers.0.shift", (3,)),
        ("layers.1.weight", (2, 3)),
        ("layers.1.bias", (2,)),
    ]
    assert {
        name: view.shape for name, view in network.named().items()
    } == network.architecture.shapes
    network.named()["layers.0.weight"][2, 1] = 5
    assert network.layers[0].weight[2, 1] == network.weights()["layers"][0]["weight"][2, 1] == 5
    assert flattened(nested(network.architecture.shapes)) == network.architecture.shapes


def test_the_room_for_a_row_is_as_released():
    """It sets the blocks of rows, and so the order of sums."""
    model = Model(hidden=[{"units": 20, "layer_norm": True}, 256], input_norm=True)
    normalised, plain, output = 6 * (16 + 32) + 2 * 16, 4 * 272, 3 * 16
    assert Architecture.of(model, 4, 2).row_work == normalised + plain + output


@pytest.mark.parametrize("seed", range(20))
def test_the_specs_count_is_the_engines(seed):
    network = random_case(seed).network
    architecture = network.architecture
    counted = architecture.model.parameter_count(architecture.inputs, architecture.outputs)
    assert counted == network.parameter_count == architecture.occupied.sum()


def test_the_spec_counts_the_networks_parameters():
    model = Model(hidden=[3, {"units": 20, "layer_norm": True}], input_norm=True)
    count = 2 * 4 + (4 + 1) * 3 + (3 + 1 + 2) * 20 + (20 + 1) * 2
    assert Network(Architecture.of(model, 4, 2)).parameter_count == count
    assert model.parameter_count(4, 2) == count


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_checkpoint_holds_each_parameter_once_and_no_padding(dtype):
    model = Model(hidden=[{"units": 3, "layer_norm": True}, 256], input_norm=True)
    network = Network(Architecture.of(model, 2, 5, dtype))
    network.set_flat(np.arange(1, network.parameter_count + 1))
    norms = (network.input_norm, network.layers[0])
    expected = [
        *(layer.weight.T.ravel() for layer in network.layers),
        *(layer.bias for layer in network.layers),
        *(norm.gain for norm in norms),
        *(norm.shift for norm in norms),
    ]
    np.testing.assert_array_equal(network.packed(), np.concatenate(expected))
