"""One weight's derivative as a sum over every path from that weight to the cost."""

import math
from itertools import pairwise, product
from typing import Any

from descentlab.experiments.run import Run
from descentlab.experiments.views.examples import NUDGE, Example, backpropagate
from descentlab.spec.refusal import Refusal

MOST_PATHS = 16


def path_sum(run: Run, index: int | None = None) -> dict[str, Any]:
    """For the weight from the first input to the first unit.

    A path lists its unit in each layer. Its factors are ∂z¹/∂w, then ∂zˡ⁺¹/∂zˡ for each edge on
    the way, and last ∂C/∂zᴸ.
    """
    network = run.model.network
    sizes = network.architecture.sizes
    if math.prod(sizes[2:]) > MOST_PATHS or any(h.layer_norm for h in run.spec.model.layers):
        raise Refusal(
            f"Paths are listed for networks that have at most {MOST_PATHS} of them, and no "
            "layer normalisation. Use narrower layers.",
            "model.hidden",
        )
    example = Example.find(run.setup, index)
    _, traces = backpropagate(network, example.row, run.setup.objective)
    first = network.layers[0].weight_scale * float(traces[0].a[0, 0])

    def path(units: tuple[int, ...]) -> dict[str, Any]:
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
        "example": example.describe(),
        "sizes": sizes,
        "paths": paths,
        "sum": sum(each["product"] for each in paths),
        "backpropagation": first * float(traces[1].delta[0, 0]),
        "finite_difference": example.finite_difference(network.copy(), 0, 0, 0),
        "nudge": NUDGE,
    }
