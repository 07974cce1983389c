"""All that the predictors ask of a network, whether the engine's or a custom one."""

from typing import Protocol

from descentlab.data.samples import Array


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
