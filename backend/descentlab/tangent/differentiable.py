"""The engine's network as a `Differentiable`."""

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.tangent.empirical import empirical_kernel, in_float64
from descentlab.tangent.products import change_along
from descentlab.tangent.protocol import Differentiable


class _Dense:
    def __init__(self, network: Network) -> None:
        self._network = in_float64(network)

    def logits(self, x: Array) -> Array:
        return self._network.logits(x)

    def flat(self) -> Array:
        return self._network.flat()

    def kernel(self, x: Array, x2: Array | None = None) -> Array:
        return empirical_kernel(self._network, x, x2)

    def along_weights(self, x: Array) -> Array:
        return change_along(self._network, x, self._network)


def differentiable(network: Network | Differentiable) -> Differentiable:
    """It may share the network's parameters, so copy a network that will train on."""
    return _Dense(network) if isinstance(network, Network) else network
