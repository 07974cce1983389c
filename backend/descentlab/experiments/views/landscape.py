"""A straight line has two parameters, so its cost surface and each step on it can be drawn."""

import math
from typing import Any

import numpy as np

from descentlab.engine.descent import Descent
from descentlab.experiments.resolve import Setup
from descentlab.experiments.run import Run
from descentlab.experiments.trainer import starting_network
from descentlab.spec.refusal import Refusal

SIDE = 33
MOST_ROWS = 2_000
MOST_STEPS = 2_000


def cost_surface(run: Run) -> dict[str, Any]:
    """`cost[i][j]` is at `bias[i]` and `weight[j]`, on a square round the start and the minimum."""
    setup = _line_fit(run)
    network, rows = starting_network(setup), setup.data.train
    line = network.layers[0]
    design = np.column_stack([line.weight_scale * rows.x, np.full(len(rows), line.bias_scale)])
    start, best = network.flat(), np.linalg.lstsq(design, rows.y[:, 0])[0]
    reach = 0.8 * float(np.abs(best - start).max()) or 1.0
    weights, biases = (np.linspace(mid - reach, mid + reach, SIDE) for mid in (start + best) / 2)

    def cost(weight: float, bias: float) -> float:
        line.weight[:], line.bias[:] = weight, bias
        return network.cost(rows.x, rows.y, setup.objective)[0]

    with np.errstate(over="ignore"):
        return {
            "weight": weights,
            "bias": biases,
            "cost": np.array([[cost(weight, bias) for weight in weights] for bias in biases]),
            "minimum": {"weight": float(best[0]), "bias": float(best[1]), "cost": cost(*best)},
        }


def descent_path(run: Run) -> dict[str, Any]:
    """The weight and the bias after every step up to this epoch, by training afresh."""
    setup = _line_fit(run)
    if setup.spec.changes:
        raise Refusal("Steps are listed for runs whose settings never changed.", "changes")
    twin = Run(setup).trainer
    assert isinstance(twin, Descent)
    twin.rows_per_call = 1  # the kernel then returns after each block of rows
    steps = [twin.network.flat()]
    for _ in range(MOST_STEPS):
        if twin.epoch >= run.epoch:
            break
        twin.descend(run.epoch, deadline=-math.inf)
        # A large batch takes several blocks, and only its last moves the weights.
        if not np.array_equal(now := twin.network.flat(), steps[-1]):
            steps.append(now)
    weight, bias = np.array(steps, np.float64).T.copy()
    return {"epoch": run.epoch, "weight": weight, "bias": bias, "whole": twin.epoch >= run.epoch}


def _line_fit(run: Run) -> Setup:
    setup = run.setup
    is_line = run.model.network.parameter_count == 2 and setup.data.encoding.classes is None
    if not is_line or len(setup.data.train) > MOST_ROWS:
        raise Refusal(
            "A cost surface needs just two parameters: a regression on one input, with no hidden "
            f"layer and at most {MOST_ROWS:,} training rows.",
            "model.hidden",
        )
    return setup
