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
