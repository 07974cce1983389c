"""How far each kernel predictor is from the targets."""

from collections.abc import Mapping, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.model import chosen_classes
from descentlab.experiments.ntk.targets import linear_targets
from descentlab.experiments.resolve import Setup
from descentlab.experiments.study import Heartbeat
from descentlab.spec.ntk import KernelPredictor
from descentlab.tangent.differentiable import differentiable
from descentlab.tangent.predictors import InfiniteLimit, Linearisation
from descentlab.tangent.protocol import Differentiable
from descentlab.tangent.theory import why_no_limit

Scores = dict[str, float]


def scores(setup: Setup, fits: Mapping[str, Array]) -> Scores:
    """`train_mse`, `test_accuracy` and so on, from one predictor's outputs on each part."""
    found = {}
    for part, outputs in fits.items():
        y = setup.data.parts[part].y
        found[f"{part}_mse"] = mean_square(outputs - linear_targets(setup, y))
        if setup.data.encoding.classes is not None:
            sound = np.isfinite(outputs).all()
            found[f"{part}_accuracy"] = (
                float((chosen_classes(outputs) == y).mean()) if sound else np.nan
            )
    return found


def mean_square(values: Array) -> float:
    with np.errstate(over="ignore"):
        return float(np.square(values, dtype=np.float64).mean())


def kernel_errors(
    setup: Setup,
    start: Network | Differentiable,
    predictors: Sequence[KernelPredictor],
    ridge: float,
    heartbeat: Heartbeat,
) -> dict[str, Scores]:
    """Each converged predictor's scores, with its kernel's `rank` and `condition`.

    `start` is the untrained network. `infinite` is left out where the model has no such limit.
    """
    x, y = setup.data.train.x, linear_targets(setup, setup.data.train.y)

    def errors(fit: Linearisation | InfiniteLimit) -> dict[str, Scores]:
        parts = {
            part: fit.predict(rows.x, ridge).converged for part, rows in setup.data.parts.items()
        }
        kernel = {"rank": fit.spectrum.rank, "condition": fit.spectrum.condition}
        return {
            name: scores(setup, {part: fits[name] for part, fits in parts.items()}) | kernel
            for name in parts["train"]
            if name in predictors
        }

    found: dict[str, Scores] = {}
    with threadpool_limits(1):
        if set(predictors) - {"infinite"}:
            found |= errors(Linearisation(differentiable(start), x, y, heartbeat))
        has_limit = isinstance(start, Network) and not why_no_limit(setup.spec.model)
        if "infinite" in predictors and has_limit:
            found |= errors(InfiniteLimit(setup.spec.model, x, y, heartbeat))
    return found
