"""One row's forward and backward pass: in numbers, in equations, and as a sum over paths."""

import math
from functools import partial
from itertools import pairwise, product

import numpy as np

from descentlab.data.prepare import Prepared, Rows
from descentlab.data.samples import Label
from descentlab.engine.costs import Objective
from descentlab.engine.network import LayerTrace, Network
from descentlab.experiments.fitted import outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.views.frames import rows_at
from descentlab.spec.model import Activation, Model
from descentlab.spec.refusal import Refusal
from descentlab.spec.training import Cost
from descentlab.wire import Answer, EpochAnswer, Real, mathml

NUDGE = 0.002  # smaller steps drown in float32's rounding
MOST_UNITS = 16  # of each layer
MOST_PATHS = 16
# Any other activation is written as its name.
SYMBOLS: dict[Activation | None, str] = {
    "sigmoid": r"\sigma",
    "tanh": r"\tanh",
    "sine": r"\sin",
    "relu": r"\text{ReLU}",
    "leaky_relu": r"\text{leaky}",
    "gelu": r"\text{GELU}",
    "linear": r"\text{id}",
}
# The output layer's a and δ, with # for the layer's number.
OUTPUTS = {
    Objective.QUADRATIC: ("z^{#}", "a^{#} - y"),
    Objective.SIGMOID_QUADRATIC: (r"\sigma(z^{#})", r"(a^{#} - y) \odot \sigma'(z^{#})"),
    Objective.BINARY_CROSS_ENTROPY: (r"\sigma(z^{#})", "a^{#} - y"),
    Objective.SOFTMAX_CROSS_ENTROPY: (r"\text{softmax}(z^{#})", "a^{#} - y"),
}
COSTS: dict[Cost, str] = {
    "quadratic": r"C = \frac{1}{2} \| y - a \|^2",
    "binary_cross_entropy": r"C = -\sum [\, y \ln a + (1 - y) \ln (1 - a) \,]",
    "softmax_cross_entropy": r"C = -\sum y \ln a",
}


def backpropagate(
    network: Network, rows: Rows, objective: Objective
) -> tuple[float, list[LayerTrace]]:
    """The mean cost, and every layer's values with δ = ∂C/∂z of each row's own cost."""
    cost, output_delta = network.cost(rows.x, rows.y, objective)
    return cost, network.trace(rows.x, output_delta)


class ExampleRow(Answer):
    """In the user's units."""

    index: int
    part: str
    x: list[Real] | None
    """Only for one or two inputs."""
    target: Label


def _example(data: Prepared, index: int | None) -> tuple[Rows, ExampleRow]:
    """`index` is the row's place in the whole data; None is the first training row."""
    index = int(data.train.index[0]) if index is None else index
    for part, rows in data.parts.items():
        if len(at := np.flatnonzero(rows.index == index)):
            row, classes, numbers = rows_at(rows, at), data.encoding.classes, data.samples.x[index]
            x = numbers.tolist() if len(numbers) <= 2 else None
            y = classes[row.y[0]] if classes else float(data.encoding.target_units(row.y)[0, 0])
            return row, {"index": index, "part": part, "x": x, "target": y}
    raise Refusal(f"This run uses no row {index}. Take an index from its points.", "index")


def _finite_difference(
    spare: Network, row: Rows, objective: Objective, layer: int, unit: int, source: int
) -> float:
    """The cost's slope along one weight, from two forward passes through a copy of the network."""
    weight = spare.layers[layer].weight
    original, ends = weight[unit, source], []
    for nudge in (NUDGE, -NUDGE):
        weight[unit, source] = original + nudge
        ends.append(spare.cost(row.x, row.y, objective)[0])
    weight[unit, source] = original
    return (ends[0] - ends[1]) / (2 * NUDGE)


class GradientCheck(Answer):
    """The largest ∂C/∂w that a layer shows, found in two ways."""

    unit: int
    input: int
    backpropagation: Real
    finite_difference: Real


class InspectedLayer(Answer):
    """A wide layer gives its first units, and wide data its largest inputs."""

    shape: list[int]
    """The whole layer's outputs and inputs."""
    sources: list[int]
    """Which inputs are given."""
    below: list[Real]
    """Their activations."""
    weight: list[list[Real]]
    bias: list[Real]
    z: list[Real]
    a: list[Real]
    delta: list[Real]
    gradient: list[list[Real]]
    equations: dict[str, str]
    """MathML for `z`, `a`, `delta` and `gradient`."""
    check: GradientCheck


class Inspection(EpochAnswer):
    example: ExampleRow
    y: list[Real]
    """The target in the network's units."""
    cost: Real
    cost_equation: str
    nudge: float
    """How far a finite difference moves a weight each way."""
    layers: list[InspectedLayer]


def inspection(run: Run, index: int | None = None) -> Inspection:
    setup, network = run.setup, run.model.network
    row, example = _example(setup.data, index)
    slope_along = partial(_finite_difference, network.copy(), row, setup.objective)
    cost, traces = backpropagate(network, row, setup.objective)
    activations = [trace.a[0] for trace in traces[:-1]]
    activations.append(outputs_of(traces[-1].z, setup.objective)[0])
    shown = [np.arange(min(len(a), MOST_UNITS)) for a in activations]
    shown[0] = np.sort(np.argsort(-np.abs(activations[0]), kind="stable")[:MOST_UNITS])

    def layer(number: int) -> InspectedLayer:
        own, trace = network.layers[number - 1], traces[number]
        units, sources = shown[number], shown[number - 1]
        below, delta = activations[number - 1][sources], trace.delta[0, units]
        gradient = own.weight_scale * np.outer(delta.astype(np.float64), below)
        down, across = np.unravel_index(np.abs(gradient).argmax(), gradient.shape)
        unit, source = int(units[down]), int(sources[across])
        equations = layer_equations(run.spec.model, setup.objective, number)
        return {
            "shape": list(own.weight.shape),
            "sources": sources.tolist(),
            "below": below.tolist(),
            "weight": own.weight[np.ix_(units, sources)].tolist(),
            "bias": own.bias[units].tolist(),
            "z": trace.z[0, units].tolist(),
            "a": activations[number][units].tolist(),
            "delta": delta.tolist(),
            "gradient": gradient.tolist(),
            "equations": {name: mathml(tex) for name, tex in equations.items()},
            "check": {
                "unit": unit,
                "input": source,
                "backpropagation": float(gradient[down, across]),
                "finite_difference": slope_along(number - 1, unit, source),
            },
        }

    with np.errstate(all="ignore"):  # a network on the brink of diverging overflows
        layers = [layer(number) for number in range(1, len(traces))]
    return {
        "epoch": run.epoch,
        "example": example,
        "y": setup.targets(row.y)[0, :MOST_UNITS].astype(np.float64).tolist(),
        "cost": cost,
        "cost_equation": mathml(COSTS[setup.cost]),
        "nudge": NUDGE,
        "layers": layers,
    }


def layer_equations(model: Model, objective: Objective, number: int) -> dict[str, str]:
    """`number` is 1 for the layer after the inputs."""
    s, beta = ("s ", r"\beta ") if model.parameterization == "ntk" else ("", "")
    below = f"a^{{{number - 1}}}"
    a, delta = OUTPUTS[objective] if number > len(model.hidden) else _hidden(model, number, s)
    equations = {
        "z": f"z^{{#}} = {s}W^{{#}} {below} + {beta}b^{{#}}",
        "a": f"a^{{#}} = {a}",
        "delta": rf"\delta^{{#}} = {delta}",
        "gradient": rf"\partial C / \partial W^{{#}} = {s}\delta^{{#}} ({below})^\top",
    }
    return {name: tex.replace("#", str(number)) for name, tex in equations.items()}


def _hidden(model: Model, number: int, s: str) -> tuple[str, str]:
    layer = model.layers[number - 1]
    function = SYMBOLS.get(layer.activation, rf"\text{{{layer.activation}}}")
    argument = r"\text{LN}(z^{#})" if layer.layer_norm else "z^{#}"
    from_above = rf"{s}(W^{{{number + 1}}})^\top \delta^{{{number + 1}}}"
    delta = rf"{from_above} \odot {function}'({argument})"
    if layer.layer_norm:
        delta = rf"\text{{LN}}'(z^{{#}})^\top [{delta}]"
    return f"{function}({argument})", delta


class GradientPath(Answer):
    units: list[int]
    """Its unit in each layer."""
    factors: list[Real]
    """∂z¹/∂w, then ∂zˡ⁺¹/∂zˡ for each edge on the way, and last ∂C/∂zᴸ."""
    product: Real


class PathSum(EpochAnswer):
    """∂C/∂w for the weight from the first input to the first unit, found in three ways."""

    example: ExampleRow
    sizes: list[int]
    paths: list[GradientPath]
    sum: Real
    backpropagation: Real
    finite_difference: Real
    nudge: float


def path_sum(run: Run, index: int | None = None) -> PathSum:
    network = run.model.network
    sizes = network.architecture.sizes
    if math.prod(sizes[2:]) > MOST_PATHS or any(h.layer_norm for h in run.spec.model.layers):
        raise Refusal(
            f"Paths are listed for networks that have at most {MOST_PATHS} of them, and no "
            "layer normalisation. Use narrower layers.",
            "model.hidden",
        )
    row, example = _example(run.setup.data, index)
    _, traces = backpropagate(network, row, run.setup.objective)
    first = network.layers[0].weight_scale * float(traces[0].a[0, 0])

    def path(units: tuple[int, ...]) -> GradientPath:
        edges = [
            layer.weight_scale * float(layer.weight[above, below]) * float(trace.slope[0, below])
            for layer, trace, (below, above) in zip(
                network.layers[1:], traces[1:], pairwise(units), strict=False
            )
        ]
        factors = [first, *edges, float(traces[-1].delta[0, units[-1]])]
        return {"units": list(units), "factors": factors, "product": math.prod(factors)}

    paths = [path((0, *rest)) for rest in product(*map(range, sizes[2:]))]
    return {
        "epoch": run.epoch,
        "example": example,
        "sizes": sizes,
        "paths": paths,
        "sum": sum(each["product"] for each in paths),
        "backpropagation": first * float(traces[1].delta[0, 0]),
        "finite_difference": _finite_difference(network.copy(), row, run.setup.objective, 0, 0, 0),
        "nudge": NUDGE,
    }
