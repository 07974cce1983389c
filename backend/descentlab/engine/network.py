"""A network as Python sees it: its parameters, and what it computes from rows of data."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from descentlab.engine import kernels
from descentlab.engine.architecture import Architecture, Array, padded_view, padded_zeros
from descentlab.engine.codes import Objective
from descentlab.engine.examples import Examples
from descentlab.engine.initialisation import draw
from descentlab.spec.model import Weights

INITIAL_WEIGHTS = 100  # names their random stream, apart from the data's


class LayerParameters(NamedTuple):
    """Writable views. z = weight_scale · weight a + bias_scale · bias."""

    weight: Array  # outputs × inputs
    bias: Array
    gain: Array | None
    shift: Array | None
    weight_scale: float
    bias_scale: float


class Norm(NamedTuple):
    gain: Array
    shift: Array


class LayerTrace(NamedTuple):
    """A layer's values, rows × units. The deltas are zero until a backward pass fills them."""

    z: Array
    a: Array
    slope: Array  # σ′ at the activation's argument
    delta: Array  # ∂·/∂z
    normal: Array | None  # ẑ, under normalisation
    shift_delta: Array | None  # ∂·/∂shift; times `normal`, it is ∂·/∂gain


class Network:
    def __init__(self, architecture: Architecture) -> None:
        """A network whose parameters are all zero."""
        self.architecture = architecture
        self.parameters = padded_zeros(architecture.length, architecture.dtype)

    @classmethod
    def initialised(cls, architecture: Architecture, seed: int) -> Self:
        network, model = cls(architecture), architecture.model
        init = "randn" if model.parameterization == "ntk" else model.init
        rng = np.random.default_rng([seed, INITIAL_WEIGHTS])
        for layer in network.layers:
            layer.weight[:], layer.bias[:] = draw(init, len(layer.bias), layer.weight.shape[1], rng)
        for normalised in (network.input_norm, *network.layers):
            if normalised is not None and normalised.gain is not None:
                normalised.gain[:] = 1
        return network

    def __reduce__(self) -> tuple[Any, ...]:
        # The views must be made anew, over aligned memory.
        return type(self), (self.architecture,), self.parameters

    def __setstate__(self, parameters: Array) -> None:
        self.parameters[:] = parameters

    def copy(self) -> Self:
        twin = type(self)(self.architecture)
        twin.parameters[:] = self.parameters
        return twin

    def astype(self, dtype: str) -> Self:
        old = self.architecture
        twin = type(self)(Architecture.of(old.model, old.inputs, old.outputs, dtype))
        twin.set_flat(self.flat())
        return twin

    def _vector(self, layer: Any, name: str) -> Array:
        return self.parameters[layer[name] : layer[name] + layer["units"]]

    def _norm(self, layer: Any) -> Norm | None:
        if not layer["norm"]:
            return None
        return Norm(self._vector(layer, "gain"), self._vector(layer, "shift"))

    @cached_property
    def input_norm(self) -> Norm | None:
        return self._norm(self.architecture.places[0])

    @cached_property
    def layers(self) -> list[LayerParameters]:
        """The hidden layers, then the output layer."""
        layers = []
        architecture = self.architecture
        for layer, inputs in zip(architecture.places[1:], architecture.sizes, strict=False):
            gain, shift = self._norm(layer) or (None, None)
            weight = padded_view(self.parameters, layer["weight"], inputs, layer).T
            scales = layer["weight_scale"], layer["bias_scale"]
            layers.append(
                LayerParameters(weight, self._vector(layer, "bias"), gain, shift, *scales)
            )
        return layers

    def _arrays(self) -> Iterator[Array]:
        yield from self.input_norm or ()
        for layer in self.layers:
            parts = (layer.weight, layer.bias, layer.gain, layer.shift)
            yield from (part for part in parts if part is not None)

    @property
    def parameter_count(self) -> int:
        return sum(array.size for array in self._arrays())

    def flat(self) -> Array:
        """Every parameter: the input's gain and shift, then each of `layers` in turn."""
        return np.concatenate([array.ravel() for array in self._arrays()])

    def set_flat(self, values: Array) -> None:
        start = 0
        for array in self._arrays():
            array[:] = values[start : start + array.size].reshape(array.shape)
            start += array.size

    def packed(self) -> Array:
        """The parameters as a checkpoint keeps them, which is quicker than `flat`."""
        return np.asarray(self.parameters[self.architecture.occupied])

    def set_packed(self, values: Array) -> None:
        self.parameters[self.architecture.occupied] = values

    def weight_norm(self) -> float:
        """√Σw² over the weights alone, as the L2 penalty counts them."""
        weights = self.parameters[: self.architecture.table[0]["bias"]]
        return math.sqrt(np.square(weights, dtype=np.float64).sum())

    def weights(self) -> dict[str, Any]:
        """A copy of the parameters, in the shape of `spec.weights.Weights`."""

        def named(layer: LayerParameters | Norm) -> dict[str, Array]:
            parts = layer._asdict().items()
            return {name: part.copy() for name, part in parts if isinstance(part, np.ndarray)}

        input_norm = {"input_norm": named(self.input_norm)} if self.input_norm else {}
        return {"layers": [named(layer) for layer in self.layers], **input_norm}

    def set_weights(self, weights: Weights) -> None:
        pairs = zip(
            [self.input_norm, *self.layers], [weights.input_norm, *weights.layers], strict=True
        )
        for own, given in pairs:
            for name, values in given or ():
                if values:
                    getattr(own, name)[:] = values

    def logits(self, x: Array) -> Array:
        """The last layer's z, rows × outputs."""
        architecture, examples = self.architecture, Examples(self.architecture, x)
        capacity = max(1, min(len(x), architecture.block_rows))
        logits = np.empty((len(x), architecture.outputs), architecture.dtype)
        kernels.evaluate(
            architecture.table,
            self.parameters,
            architecture.new_work(capacity),
            capacity,
            examples.record,
            kernels.NO_OBJECTIVE,
            logits,
        )
        return logits

    def trace(self, x: Array, output_delta: Array | None = None) -> list[LayerTrace]:
        """Every layer's values, from the input to the output. Memory grows with the rows.

        Given ∂·/∂z of the last layer, it also carries that derivative back through the network.
        """
        work, traces = self._traces(len(x))
        if output_delta is not None:
            traces[-1].delta[:] = output_delta
        examples = Examples(self.architecture, x)
        self._propagate(work, examples, kernels.NO_OBJECTIVE, output_delta is not None)
        return traces

    def cost(self, x: Array, y: Array, objective: Objective) -> tuple[float, Array]:
        """The mean cost, and δᴸ for each row."""
        work, traces = self._traces(len(x))
        cost = self._propagate(work, Examples(self.architecture, x, y), objective, False)
        return cost / len(x), traces[-1].delta

    def gradient(self, x: Array, y: Array, objective: Objective) -> Self:
        """The gradient of the mean cost, without penalties, in the shape of a network."""
        gradient = type(self)(self.architecture)
        work, examples = self.architecture.new_work(len(x)), Examples(self.architecture, x, y)
        self._propagate(work, examples, objective, True, gradient.parameters)
        return gradient

    def _propagate(
        self,
        work: Array,
        examples: Examples,
        objective: int,
        backwards: bool,
        gradient: Array | None = None,
    ) -> float:
        if not len(examples.x):
            return 0.0
        table, room = self.architecture.table, work[:0] if gradient is None else gradient
        return kernels.propagate(
            table, self.parameters, work, examples.record, int(objective), backwards, room
        )

    def _traces(self, rows: int) -> tuple[Array, list[LayerTrace]]:
        work, table = self.architecture.new_work(rows), self.architecture.places

        def trace(layer: Any, hidden: bool) -> LayerTrace:
            def view(name: str) -> Array:
                return padded_view(work, layer[name] * rows, rows, layer)

            z = view("z")
            slope = view("slope") if hidden else np.broadcast_to(z.dtype.type(1), z.shape)
            norm = (view("normal"), view("shift_delta")) if layer["norm"] else (None, None)
            return LayerTrace(z, view("a"), slope, view("delta"), *norm)

        return work, [trace(layer, 0 < index < len(table) - 1) for index, layer in enumerate(table)]
