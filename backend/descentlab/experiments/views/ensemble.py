"""The thinned networks that dropout trains, beside their average and the whole network."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from descentlab.engine.network import Network
from descentlab.experiments.grid import Grid
from descentlab.experiments.run import Run
from descentlab.spec.refusal import Refusal

MEMBERS, SHOWN = 200, 12
CURVE_POINTS = 100
MOST_PARAMETERS = 20_000


def ensemble(run: Run) -> dict[str, Any]:
    """Curves across the window in the user's units, and squared errors on the held-out rows."""
    model, data = run.model, run.setup.data
    network, grid = model.network, Grid.of(data)
    one_curve = grid and grid.dimensions == run.setup.outputs == 1 and not data.encoding.classes
    if not grid or not one_curve or network.parameter_count > MOST_PARAMETERS:
        raise Refusal(
            "Thinned networks are drawn for a regression on one input, with at most "
            f"{MOST_PARAMETERS:,} parameters.",
            "data",
        )
    part, rows = list(data.parts.items())[-1]
    inputs = np.vstack([grid.inputs(CURVE_POINTS), rows.x[:500]])
    members = np.array([thin.logits(inputs)[:, 0] for thin in _thinned(run)], np.float64)
    with np.errstate(all="ignore"):
        outputs = {
            "members": members,
            "average": members.mean(axis=0),
            "whole": network.logits(inputs)[:, 0].astype(np.float64),
        }
        errors = {
            name: float(np.square(values[..., CURVE_POINTS:] - rows.y[:500, 0]).mean())
            for name, values in outputs.items()
        }
        outputs["members"] = members[:SHOWN]
        curves = {
            name: data.encoding.target_units(values[..., :CURVE_POINTS]).copy()
            for name, values in outputs.items()
        }
    return {"epoch": run.epoch, "count": MEMBERS, "part": part, "mse": errors, **curves}


def _thinned(run: Run) -> Iterator[Network]:
    """Dropping a unit is zeroing the weights that leave it. Each epoch has the same masks."""
    whole, usual = run.model.network, run.spec.training_at(run.epoch).dropout
    thin, rng = whole.copy(), np.random.default_rng(0)
    chances = [usual if h.dropout is None else h.dropout for h in run.spec.model.layers]
    for _ in range(MEMBERS):
        for chance, own, full in zip(chances, thin.layers[1:], whole.layers[1:], strict=True):
            kept = rng.random(full.weight.shape[1]) >= chance
            own.weight[:] = full.weight * kept / (1 - chance)
        yield thin
