import numpy as np
import pytest

from descentlab.engine.architecture import Architecture
from descentlab.engine.network import Network
from descentlab.spec.model import Model


@pytest.mark.parametrize(
    ("model", "weight_variance", "bias_variance"),
    [
        ({"init": "randn"}, 1, 1),
        ({"init": "normalized"}, 1 / 50, 1),
        ({"init": "xavier"}, 2 / 5050, 0),
        ({"init": "he"}, 2 / 50, 0),
        ({"init": "uniform"}, 1 / 150, 1 / 150),
        ({"init": "zeros"}, 0, 0),
        ({"parameterization": "ntk"}, 1, 1),
    ],
)
def test_each_initialisation_has_its_variance(model, weight_variance, bias_variance):
    network = Network.initialised(Architecture.of(Model(hidden=[5000], **model), 50, 1), 0)
    layer = network.layers[0]
    assert np.mean(layer.weight**2) == pytest.approx(weight_variance, 0.02)
    assert np.mean(layer.bias**2) == pytest.approx(bias_variance, 0.08)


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
