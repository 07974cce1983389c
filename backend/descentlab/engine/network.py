"""A network as Python sees it: its parameters, and what it computes from rows of data."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from descentlab.engine import kernels
from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import Objective
from descentlab.engine.kernels import NO_OBJECTIVE, Examples
from descentlab.engine.layers.base import Term
from descentlab.engine.simd.matrix import Array, padded_zeros
from descentlab.spec.model import Weights

INITIAL_WEIGHTS = 100  # names their random stream, apart from the data's


class LayerParameters(NamedTuple):
    """Writable views. z = weight_scale · weight a + bias_scale · bias."""

    weight: Array  # outputs × inputs
    bias: Array
    weight_scale: float
    bias_scale: float
    gain: Array | None = None
    shift: Array | None = None


class Norm(NamedTuple):
    gain: Array
    shift: Array


class LayerTrace(NamedTuple):
    """A layer's values, rows × units. The deltas are zero until a backward pass fills them."""

    z: Array
    a: Array
    slope: Array  # σ′ at the activation's argument
    delta: Array  # ∂·/∂z


class Network:
    def __init__(self, architecture: Architecture) -> None:
        """A network whose parameters are all zero."""
        self.architecture = architecture
        self.parameters = padded_zeros(architecture.length, architecture.dtype)

    @classmethod
    def initialised(cls, architecture: Architecture, seed: int) -> Self:
        network, rng = cls(architecture), np.random.default_rng([seed, INITIAL_WEIGHTS])
        for entry, views in zip(architecture.entries, network._views, strict=True):
            for name, values in entry.layer.start(architecture.model, rng).items():
                views[name][:] = values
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

    @cached_property
    def _views(self) -> list[dict[str, Array]]:
        return self.architecture.parameters_in(self.parameters)

    def named(self) -> dict[str, Array]:
        """Writable views of the parameters, by the names of `Architecture.shapes`."""
        views = (view for own in self._views for view in own.values())
        return dict(zip(self.architecture.shapes, views, strict=True))

    @cached_property
    def input_norm(self) -> Norm | None:
        group = nested(self.named()).get("input_norm")
        return Norm(**group) if group else None

    @cached_property
    def layers(self) -> list[LayerParameters]:
        """The hidden layers that have weights, then the output layer."""
        entries = self.architecture.entries
        scales = [entry.layer.settings() for entry in entries if "weight" in entry.parameters]
        return [
            LayerParameters(**group, weight_scale=own["weight_scale"], bias_scale=own["bias_scale"])
            for group, own in zip(nested(self.named())["layers"], scales, strict=True)
        ]

    @property
    def parameter_count(self) -> int:
        return sum(map(math.prod, self.architecture.shapes.values()))

    def flat(self) -> Array:
        """Every parameter: the input's gain and shift, then each of `layers` in turn."""
        return np.concatenate([array.ravel() for array in self.named().values()])

    def set_flat(self, values: Array) -> None:
        start = 0
        for array in self.named().values():
            array[:] = values[start : start + array.size].reshape(array.shape)
            start += array.size

    def packed(self) -> Array:
        """The parameters as a checkpoint keeps them, which is quicker than `flat`."""
        return np.asarray(self.parameters[self.architecture.occupied])

    def set_packed(self, values: Array) -> None:
        self.parameters[self.architecture.occupied] = values

    def weight_norm(self) -> float:
        """√Σw² over the weights alone, as the L2 penalty counts them."""
        weights = self.parameters[: self.architecture.weights_length]
        return math.sqrt(np.square(weights, dtype=np.float64).sum())

    def weights(self) -> dict[str, Any]:
        """A copy of the parameters, in the shape of `spec.model.Weights`."""
        return nested({name: view.copy() for name, view in self.named().items()})

    def set_weights(self, weights: Weights) -> None:
        given = named_weights(weights)
        for name, view in self.named().items():
            view[:] = given[name]

    def logits(self, x: Array) -> Array:
        """The last layer's z, rows × outputs."""
        architecture, examples = self.architecture, Examples(self.architecture, x)
        capacity = max(1, min(len(x), architecture.block_rows))
        logits = np.empty((len(x), architecture.outputs), architecture.dtype)
        arrays = architecture.table, self.parameters, architecture.new_work(capacity)
        kernels.evaluate(*arrays, capacity, examples.record, NO_OBJECTIVE, logits)
        return logits

    def trace(self, x: Array, output_delta: Array | None = None) -> list[LayerTrace]:
        """Every layer's values, from the input to the output. Memory grows with the rows.

        Given ∂·/∂z of the last layer, it also carries that derivative back through the network.
        """
        _, values = self._propagate(x, output_delta=output_delta)
        traces = []
        for first, last in self.architecture.spans:
            z, a = values[first].get("z", values[first]["a"]), values[last]["a"]
            activated = self.architecture.entries[last].activation
            slope = (
                values[last]["slope"] if activated else np.broadcast_to(a.dtype.type(1), a.shape)
            )
            traces.append(LayerTrace(z, a, slope, values[first]["delta"]))
        return traces

    def terms(self, x: Array, output_delta: Array) -> list[Term]:
        """Each row's derivative of `output_delta` · logits, along the parameters of `named`."""
        _, values = self._propagate(x, output_delta=output_delta)
        return [
            term._replace(names=tuple(f"{entry.group}.{name}" for name in term.names))
            for entry, below, own in zip(
                self.architecture.entries[1:], values, values[1:], strict=False
            )
            for term in entry.layer.terms(below["a"], own)
        ]

    def change(self, x: Array, direction: Self) -> Array:
        """How fast the logits change as the parameters move along `direction`."""
        _, values = self._propagate(x)
        change = None
        for index, entry in enumerate(self.architecture.entries[1:], 1):
            own, moved = self._views[index], direction._views[index]
            change = entry.layer.change(values[index - 1]["a"], change, values[index], own, moved)
            if entry.activation and change is not None:
                change = change * values[index]["slope"]
        return np.asarray(change)

    def cost(self, x: Array, y: Array, objective: Objective) -> tuple[float, Array]:
        """The mean cost, and δᴸ for each row."""
        cost, values = self._propagate(x, y, objective)
        return cost / len(x), values[-1]["delta"]

    def gradient(self, x: Array, y: Array, objective: Objective) -> Self:
        """The gradient of the mean cost, without penalties, in the shape of a network."""
        gradient = type(self)(self.architecture)
        self._propagate(x, y, objective, gradient=gradient.parameters)
        return gradient

    def _propagate(
        self,
        x: Array,
        y: Array | None = None,
        objective: int = NO_OBJECTIVE,
        output_delta: Array | None = None,
        gradient: Array | None = None,
    ) -> tuple[float, list[dict[str, Array]]]:
        """The summed cost and each entry's values. A δ or a `gradient` adds a backward pass."""
        architecture, examples = self.architecture, Examples(self.architecture, x, y)
        work = architecture.new_work(len(x))
        values = architecture.values_in(work, len(x))
        if not len(x):
            return 0.0, values
        if output_delta is not None:
            values[-1]["delta"][:] = output_delta
        backwards = output_delta is not None or gradient is not None
        room = work[:0] if gradient is None else gradient
        arrays = architecture.table, self.parameters, work
        return kernels.propagate(*arrays, examples.record, int(objective), backwards, room), values


def flattened(weights: Mapping[str, Any]) -> dict[str, Any]:
    """From the shape of the server's `weights` call, and of a spec's `initial_weights`."""
    groups = {f"layers.{index}": layer for index, layer in enumerate(weights["layers"])}
    groups["input_norm"] = weights.get("input_norm", {})
    return {f"{at}.{name}": group[name] for at, group in groups.items() for name in group}


def nested(named: Mapping[str, Array]) -> dict[str, Any]:
    """The inverse of `flattened`."""
    groups: dict[str, dict[str, Array]] = {}
    for key, array in named.items():
        at, _, name = key.rpartition(".")
        groups.setdefault(at, {})[name] = array
    input_norm = {"input_norm": groups.pop("input_norm")} if "input_norm" in groups else {}
    return {"layers": [groups[f"layers.{index}"] for index in range(len(groups))], **input_norm}


def named_weights(weights: Weights) -> dict[str, Any]:
    """The lists that a spec gives, by name. An empty one counts as left out."""
    groups = {"layers": map(dict, weights.layers), "input_norm": dict(weights.input_norm or ())}
    return {name: values for name, values in flattened(groups).items() if values}
