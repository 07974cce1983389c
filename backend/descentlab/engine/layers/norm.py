"""Layer normalisation: z = gain · â + shift, where â is a row of a with mean 0 and variance 1."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from descentlab.engine.layers import base
from descentlab.engine.layers.base import Arrays, Gradient, Layer, Net, Term, settings_of, values_of
from descentlab.engine.simd.compiler import compiled
from descentlab.engine.simd.matrix import Array, Shape, lanes, load, store, sum_rows, unpadded
from descentlab.engine.simd.vector import filled, fma, total
from descentlab.spec.model import HiddenLayer, Model

EPSILON = 1e-5  # added to the variance, as in PyTorch


@dataclass(frozen=True)
class LayerNorm(Layer):
    """It follows no activation, so the padding of the `a` below is zero."""

    COLUMNS: ClassVar = {"gain": int, "shift": int, "normal": int, "inverse_std": int}

    @classmethod
    def of(cls, spec: HiddenLayer, below: Shape, model: Model) -> Self | None:
        return cls(below) if isinstance(spec, HiddenLayer) and spec.layer_norm else None

    def parameters(self) -> dict[str, Shape]:
        return {"gain": self.shape, "shift": self.shape}

    def values(self, activated: bool) -> dict[str, Shape]:
        # Nothing reads z after the activation. `normal` is â.
        return dict.fromkeys(("a", "slope", "delta", "normal"), self.shape) | {"inverse_std": (1,)}

    def start(self, model: Model, rng: np.random.Generator) -> Arrays:
        return {"gain": np.ones(self.shape), "shift": np.zeros(self.shape)}

    @staticmethod
    @compiled
    def forward(net: Net, index: int) -> None:
        layer, a, z = settings_of(net, index), values_of(net, index - 1).a, values_of(net, index).z
        gain = base.vector_at(net.parameters, layer, layer.gain)
        shift = base.vector_at(net.parameters, layer, layer.shift)
        normal = base.block_at(net, layer, layer.normal)
        inverse_std = base.block_at(net, layer, layer.inverse_std).data
        zero = filled(load(a, 0, 0), 0)
        for row in range(a.rows):
            sums = squares = zero
            for column in range(0, a.columns, lanes(a)):
                sums += load(a, row, column)
            mean = total(sums) / a.columns
            for column in range(0, a.columns, lanes(a)):
                centred = unpadded(load(a, row, column) - mean, a, column, 0.0)
                store(normal, row, column, centred)
                squares = fma(centred, centred, squares)
            inverse_std[row] = 1 / math.sqrt(total(squares) / a.columns + EPSILON)
        for row in range(a.rows):
            for column in range(0, a.columns, lanes(a)):
                scaled = load(normal, row, column) * inverse_std[row]
                store(normal, row, column, scaled)
                store(z, row, column, fma(load(gain, 0, column), scaled, load(shift, 0, column)))

    @staticmethod
    @compiled
    def backward(net: Net, index: int) -> None:
        """With g = gain · δ, it is (g − ḡ − â mean(g â)) / std."""
        layer, delta = settings_of(net, index), values_of(net, index).delta
        below = values_of(net, index - 1).delta
        gain = base.vector_at(net.parameters, layer, layer.gain)
        normal = base.block_at(net, layer, layer.normal)
        inverse_std = base.block_at(net, layer, layer.inverse_std).data
        zero = filled(load(delta, 0, 0), 0)
        for row in range(delta.rows):
            sums = along = zero
            for column in range(0, delta.columns, lanes(delta)):
                g = load(delta, row, column) * load(gain, 0, column)
                sums += g
                along = fma(g, load(normal, row, column), along)
            mean, mean_along = total(sums) / delta.columns, total(along) / delta.columns
            for column in range(0, delta.columns, lanes(delta)):
                g = load(delta, row, column) * load(gain, 0, column)
                rest = g - mean - load(normal, row, column) * mean_along
                store(below, row, column, unpadded(rest * inverse_std[row], delta, column, 0.0))

    @staticmethod
    @compiled
    def add_gradient(net: Net, index: int, out: Gradient) -> None:
        layer, delta = settings_of(net, index), values_of(net, index).delta
        normal = base.block_at(net, layer, layer.normal)
        sum_rows(base.vector_at(out.flat, layer, layer.shift), delta, None, out.scale, out.keep)
        sum_rows(base.vector_at(out.flat, layer, layer.gain), delta, normal, out.scale, out.keep)

    def terms(self, a: Array, values: Arrays) -> list[Term]:
        delta = values["delta"]
        return [Term(("shift",), delta), Term(("gain",), delta * values["normal"])]

    def change(
        self, a: Array, a_change: Array | None, values: Arrays, own: Arrays, moved: Arrays
    ) -> Array:
        normal = values["normal"]
        change = moved["gain"] * normal + moved["shift"]
        if a_change is not None:
            along = normal * (normal * a_change).mean(axis=1, keepdims=True)
            std = np.sqrt(a.var(axis=1, keepdims=True) + EPSILON)
            change += own["gain"] * (
                (a_change - a_change.mean(axis=1, keepdims=True) - along) / std
            )
        return np.asarray(change)
