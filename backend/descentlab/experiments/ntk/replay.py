"""A cell keeps no weights, so its predictors are made anew when they are wanted."""

from collections.abc import Callable
from typing import get_args

from threadpoolctl import threadpool_limits

from descentlab.data.samples import Array
from descentlab.experiments.ntk.descent import begin, train
from descentlab.experiments.ntk.targets import linear_targets
from descentlab.experiments.resolve import Setup
from descentlab.experiments.trainer import MakeTrainer
from descentlab.spec.ntk import KernelPredictor
from descentlab.spec.refusal import Refusal
from descentlab.tangent.differentiable import differentiable
from descentlab.tangent.predictors import InfiniteLimit, Linearisation, carry_on
from descentlab.tangent.theory import why_no_limit

NAMES = ("network", *get_args(KernelPredictor))


def predictor(
    setup: Setup, name: str, ridge: float, make_trainer: MakeTrainer | None
) -> Callable[[Array], Array]:
    if name not in NAMES:
        raise Refusal(f"Choose one of {', '.join(NAMES)}.", "predictor")
    fit: InfiniteLimit | Linearisation
    with threadpool_limits(1):
        if name == "infinite":
            if reason := why_no_limit(None if make_trainer else setup.spec.model):
                raise Refusal(reason, "predictor")
            rows = setup.data.train
            fit = InfiniteLimit(setup.spec.model, rows.x, linear_targets(setup, rows.y))
        else:
            trainer, fit = begin(setup, make_trainer, carry_on)
        if name == "network":
            run = train(setup, trainer, fit.spectrum, [], carry_on).run
            if run.status == "diverged":
                raise Refusal(
                    "This network diverged. Choose another, or lower the rate.", "predictor"
                )
            return differentiable(run.model.network).logits
    return lambda x: fit.predict(x, ridge).converged[name]
