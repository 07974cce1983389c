"""What a classifier's output layer does with its z: the answers, and the cost of a wrong one."""

from typing import Any

import numpy as np

from descentlab.engine.architecture import Architecture
from descentlab.engine.network import Network
from descentlab.experiments.grid import Grid
from descentlab.experiments.model import outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.views.examples import sample
from descentlab.spec.model import Model
from descentlab.spec.refusal import Refusal

REACH, CURVE_POINTS = 10.0, 81
MOST_MARKS = 60


def outputs_at(run: Run, x1: float, x2: float) -> dict[str, Any]:
    """The output layer's z and a at a place on the plane, given in the user's units."""
    model, grid = run.model, Grid.of(run.setup.data)
    if grid is None or grid.dimensions != 2:
        raise Refusal("A place on the plane needs data with two inputs. Use `predict`.", "data")
    with np.errstate(all="ignore"):
        z = model.network.logits(model.encoding.inputs(np.array([[x1, x2]]))).astype(np.float64)
        a = outputs_of(z, model.objective)
    return {"epoch": run.epoch, "z": z[0].tolist(), "a": a[0].tolist()}


def cost_hill(run: Run) -> dict[str, Any]:
    """One row's cost against its margin: z, signed so that the right class is positive.

    `curve` runs across a fixed range, and `rows` has training rows where they now stand on it.
    """
    setup, network = run.setup, run.model.network
    if setup.data.encoding.classes is None or setup.outputs != 1:
        raise Refusal("A margin needs two classes on one sigmoid output.", "training.cost")
    rows = sample(setup.data.train, network, MOST_MARKS)
    margins = network.logits(rows.x)[:, 0] * np.where(rows.y == 1, 1, -1)
    # A neuron that hands its input straight to the engine's own cost.
    neuron = Network(Architecture.of(Model(hidden=[]), 1, 1, network.architecture.dtype))
    neuron.layers[0].weight[:] = 1

    def along(places: list[float]) -> dict[str, list[float]]:
        scored = [neuron.cost(np.array([[z]]), np.array([1]), setup.objective) for z in places]
        return {
            "margin": places,
            "cost": [cost for cost, _ in scored],
            "slope": [float(delta[0, 0]) for _, delta in scored],
        }

    curve = along(np.linspace(-REACH, REACH, CURVE_POINTS).tolist())
    return {"epoch": run.epoch, "curve": curve, "rows": along(margins.tolist())}
