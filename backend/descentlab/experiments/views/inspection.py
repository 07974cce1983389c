"""One example's forward and backward pass, layer by layer and in numbers."""

from typing import Any

import numpy as np

from descentlab.experiments.model import outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.views.equations import COSTS, layer_equations
from descentlab.experiments.views.examples import NUDGE, Example, backpropagate
from descentlab.experiments.views.notation import mathml

MOST_UNITS = 16  # of each layer


def inspection(run: Run, index: int | None = None) -> dict[str, Any]:
    """A wide layer gives its first units, and wide data its largest inputs."""
    setup, network = run.setup, run.model.network
    example, spare = Example.find(setup, index), network.copy()
    cost, traces = backpropagate(network, example.row, setup.objective)
    activations = [trace.a[0] for trace in traces[:-1]]
    activations.append(outputs_of(traces[-1].z, setup.objective)[0])
    shown = [np.arange(min(len(a), MOST_UNITS)) for a in activations]
    shown[0] = np.sort(np.argsort(-np.abs(activations[0]), kind="stable")[:MOST_UNITS])

    def layer(number: int) -> dict[str, Any]:
        own, trace = network.layers[number - 1], traces[number]
        units, sources = shown[number], shown[number - 1]
        below, delta = activations[number - 1][sources], trace.delta[0, units]
        gradient = own.weight_scale * np.outer(delta.astype(np.float64), below)
        row, column = np.unravel_index(np.abs(gradient).argmax(), gradient.shape)
        unit, source = int(units[row]), int(sources[column])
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
                "backpropagation": float(gradient[row, column]),
                "finite_difference": example.finite_difference(spare, number - 1, unit, source),
            },
        }

    with np.errstate(all="ignore"):  # a network on the brink of diverging overflows
        layers = [layer(number) for number in range(1, len(traces))]
    return {
        "epoch": run.epoch,
        "example": example.describe(),
        "y": setup.targets(example.row.y)[0, :MOST_UNITS].astype(np.float64).tolist(),
        "cost": cost,
        "cost_equation": mathml(COSTS[setup.cost]),
        "nudge": NUDGE,
        "layers": layers,
    }
