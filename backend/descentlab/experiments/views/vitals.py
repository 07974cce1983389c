"""Each layer's vital signs, measured on the training rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from descentlab.data.prepare import Rows
from descentlab.data.samples import Array
from descentlab.engine.codes import Objective
from descentlab.engine.network import Network
from descentlab.experiments.model import outputs_of
from descentlab.experiments.views.examples import backpropagate

BINS = 24
# The activations that level off at both ends: their range, and their steepest slope.
SQUASHING = {
    "sigmoid": ((0.0, 1.0), 0.25),
    "tanh": ((-1.0, 1.0), 1.0),
    "erf": ((-1.0, 1.0), 2 / math.sqrt(math.pi)),
}
RECTIFYING = ("relu", "gelu")
FLAT = 0.05  # of the steepest slope
OFF = 1e-3


@dataclass(frozen=True)
class Vitals:
    units: int
    activation: str | None  # None for the output layer
    z: dict[str, Any]
    a: dict[str, Any]
    gradient_norm: float  # ‖∂C/∂W‖ of the mean cost
    delta_norm: float  # the root mean square of ‖δ‖ over the rows
    saturated: float | None  # the share of (row, unit) pairs on a flat end
    dead: float | None  # the share of units that are off for every row


def measure(network: Network, rows: Rows, objective: Objective) -> tuple[float, list[Vitals]]:
    """The mean cost, and the vitals of the hidden layers and the output layer."""
    cost, traces = backpropagate(network, rows, objective)
    gradient = network.gradient(rows.x, rows.y, objective)
    activations = [*(layer.activation for layer in network.architecture.model.layers), None]
    layers = []
    for activation, trace, own in zip(activations, traces[1:], gradient.layers, strict=True):
        span, steepest = SQUASHING.get(activation or "", (None, None))
        a, slope = trace.a, np.abs(trace.slope)
        if activation is None and objective != Objective.QUADRATIC:
            a, span = outputs_of(trace.z, objective), (0.0, 1.0)
        off = (slope < OFF).all(axis=0)
        layers.append(
            Vitals(
                units=a.shape[1],
                activation=activation,
                z=histogram(trace.z),
                a=histogram(a, span),
                gradient_norm=_norm(own.weight),
                delta_norm=_norm(trace.delta) / math.sqrt(len(rows)),
                saturated=float((slope < FLAT * steepest).mean()) if steepest else None,
                dead=float(off.mean()) if activation in RECTIFYING else None,
            )
        )
    return cost, layers


def histogram(values: Array, span: tuple[float, float] | None = None) -> dict[str, Any]:
    """The share of the values in each of equal bins across `range`, and their spread."""
    finite = values[np.isfinite(values)].astype(np.float64)
    if span is None:
        # A power of two keeps the axis still from one epoch to the next.
        reach = 2.0 ** math.ceil(math.log2(max(np.abs(finite).max(initial=0), 1e-3)))
        span = (-reach if finite.min(initial=0) < 0 else 0.0, reach)
    counts, _ = np.histogram(finite.clip(*span), BINS, span)
    spread = float(finite.std()) if len(finite) else math.nan
    return {"range": list(span), "shares": (counts / values.size).tolist(), "spread": spread}


def _norm(values: Array) -> float:
    return math.sqrt(np.square(values, dtype=np.float64).sum())
