"""The equations of one layer of one network, in TeX."""

from descentlab.engine.codes import Objective
from descentlab.spec.model import Model

FUNCTIONS = {"sigmoid": r"\sigma", "sine": r"\sin", "tanh": r"\tanh", "linear": r"\text{id}"}
NAMES = {"relu": "ReLU", "leaky_relu": "leaky", "gelu": "GELU", "erf": "erf"}
# The output layer's a and δ, with # for the layer's number.
OUTPUTS = {
    Objective.QUADRATIC: ("z^{#}", "a^{#} - y"),
    Objective.SIGMOID_QUADRATIC: (r"\sigma(z^{#})", r"(a^{#} - y) \odot \sigma'(z^{#})"),
    Objective.BINARY_CROSS_ENTROPY: (r"\sigma(z^{#})", "a^{#} - y"),
    Objective.SOFTMAX_CROSS_ENTROPY: (r"\text{softmax}(z^{#})", "a^{#} - y"),
}
COSTS = {
    "quadratic": r"C = \frac{1}{2} \| y - a \|^2",
    "binary_cross_entropy": r"C = -\sum [\, y \ln a + (1 - y) \ln (1 - a) \,]",
    "softmax_cross_entropy": r"C = -\sum y \ln a",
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
    name = str(layer.activation)
    function = FUNCTIONS.get(name) or rf"\text{{{NAMES.get(name, name)}}}"
    argument = r"\text{LN}(z^{#})" if layer.layer_norm else "z^{#}"
    from_above = rf"{s}(W^{{{number + 1}}})^\top \delta^{{{number + 1}}}"
    delta = rf"{from_above} \odot {function}'({argument})"
    if layer.layer_norm:
        delta = rf"\text{{LN}}'(z^{{#}})^\top [{delta}]"
    return f"{function}({argument})", delta
