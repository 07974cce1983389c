"""A dense layer: z = s W a + β b.

In compiled code each example is a row, not a column, so every product appears transposed.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Self, assert_never

import numpy as np

from descentlab.engine.layers import base
from descentlab.engine.layers.base import Arrays, Gradient, Layer, Net, Term, settings_of, values_of
from descentlab.engine.simd.compiler import compiled
from descentlab.engine.simd.matrix import Array, Shape, stride_of, sum_rows
from descentlab.engine.simd.products import Target, product, times_transpose, transpose_times
from descentlab.spec.model import HiddenLayer, Model


@dataclass(frozen=True)
class Dense(Layer):
    COLUMNS: ClassVar = {"weight": int, "bias": int, "weight_scale": float, "bias_scale": float}

    inputs: int
    weight_scale: float = 1.0  # s
    bias_scale: float = 1.0  # β

    @classmethod
    def of(cls, spec: HiddenLayer, below: Shape, model: Model) -> Self | None:
        if not isinstance(spec, HiddenLayer):
            return None
        (inputs,) = below
        match model.parameterization:
            case "standard":
                return cls((spec.units,), inputs)
            case "ntk":
                scales = model.weight_std / math.sqrt(inputs), model.bias_std
                return cls((spec.units,), inputs, *scales)
        assert_never(model.parameterization)

    def parameters(self) -> dict[str, Shape]:
        return {"weight": (*self.shape, self.inputs), "bias": self.shape}

    def settings(self) -> dict[str, float]:
        return {"weight_scale": self.weight_scale, "bias_scale": self.bias_scale}

    def spare(self, rows: int, dtype: str, first: bool) -> int:
        # The products turn `a` round, and in the backward pass the weights.
        turned = 0 if first else stride_of(self.shape[0], dtype)
        return stride_of(self.inputs, dtype) * max(stride_of(rows, dtype), turned)

    def start(self, model: Model, rng: np.random.Generator) -> Arrays:
        (units,), inputs = self.shape, self.inputs

        def normal(variance: float) -> Array:
            return rng.normal(0, math.sqrt(variance), (units, inputs))

        init = "randn" if model.parameterization == "ntk" else model.init
        match init:
            case "randn":
                weight, bias = normal(1), rng.standard_normal(units)
            case "normalized":
                weight, bias = normal(1 / inputs), rng.standard_normal(units)
            case "xavier":
                weight, bias = normal(2 / (inputs + units)), np.zeros(units)
            case "he":
                weight, bias = normal(2 / inputs), np.zeros(units)
            case "uniform":
                bound = 1 / math.sqrt(inputs)
                weight = rng.uniform(-bound, bound, (units, inputs))
                bias = rng.uniform(-bound, bound, units)
            case "zeros":
                weight, bias = np.zeros((units, inputs)), np.zeros(units)
            case _:
                assert_never(init)
        return {"weight": weight, "bias": bias}

    @staticmethod
    @compiled
    def forward(net: Net, index: int) -> None:
        layer, a, z = settings_of(net, index), values_of(net, index - 1).a, values_of(net, index).z
        weight = base.matrix_at(net.parameters, layer, layer.weight, a.columns)
        bias = base.vector_at(net.parameters, layer, layer.bias)
        s, beta = layer.weight_scale, layer.bias_scale
        product(Target(z, s, bias, beta), a, weight, base.spare_of(net))  # s W a + β b

    @staticmethod
    @compiled
    def backward(net: Net, index: int) -> None:
        layer, delta = settings_of(net, index), values_of(net, index).delta
        below = values_of(net, index - 1).delta
        weight = base.matrix_at(net.parameters, layer, layer.weight, below.columns)
        times_transpose(below, layer.weight_scale, delta, weight, base.spare_of(net))  # s Wᵀ δ

    @staticmethod
    @compiled
    def add_gradient(net: Net, index: int, out: Gradient) -> None:
        layer, delta = settings_of(net, index), values_of(net, index).delta
        a = values_of(net, index - 1).a
        weight = base.matrix_at(out.flat, layer, layer.weight, a.columns)
        bias = base.vector_at(out.flat, layer, layer.bias)
        s, beta = out.scale * layer.weight_scale, out.scale * layer.bias_scale
        sum_rows(bias, delta, None, beta, out.keep)  # β δ
        target = Target(weight, s, weight, out.keep_weights)
        transpose_times(target, a, delta, base.spare_of(net))  # s δ aᵀ

    def terms(self, a: Array, values: Arrays) -> list[Term]:
        return [Term(("weight", "bias"), values["delta"], a, self.weight_scale, self.bias_scale)]

    def change(
        self, a: Array, a_change: Array | None, values: Arrays, own: Arrays, moved: Arrays
    ) -> Array:
        weighted = a @ moved["weight"].T
        if a_change is not None:
            weighted += a_change @ own["weight"].T
        return np.asarray(self.weight_scale * weighted + self.bias_scale * moved["bias"])
