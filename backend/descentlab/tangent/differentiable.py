"""All that the predictors ask of a network, whether the engine's or a custom one."""

from typing import Protocol

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.tangent.empirical import empirical_kernel, in_float64
from descentlab.tangent.products import change_along


class Differentiable(Protocol):
    """A network in evaluation mode. `x` is floats or pixel bytes; results are float64."""

    def logits(self, x: Array) -> Array:
        """f(x), rows × outputs."""

    def flat(self) -> Array:
        """Every trainable parameter, w."""

    def kernel(self, x: Array, x2: Array | None = None) -> Array:
        """∇f(x)·∇f(x2). With k outputs, row i's output o has the index i·k + o."""

    def along_weights(self, x: Array) -> Array:
        """∇f(x)·w, rows × outputs."""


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
