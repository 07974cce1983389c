"""A cell's fitted model, and fitting one by descent."""

import math
from dataclasses import dataclass, field

from descentlab.data.samples import Array
from descentlab.experiments.history import History
from descentlab.experiments.run import Run
from descentlab.experiments.study import Heartbeat, Json
from descentlab.experiments.sweep.bias_variance import Residuals
from descentlab.experiments.sweep.scores import curve_epochs

SLICE_SECONDS = 0.1
RECORDED = ("parameters", "metrics", "epoch", "kept_epoch", "divergence")


@dataclass(frozen=True, eq=False)
class Fit:
    record: Json
    residuals: Residuals
    curves: dict[str, Array] = field(default_factory=dict)

    @property
    def sound(self) -> bool:
        finite = all(math.isfinite(score) for score in self.record["metrics"].values())
        return finite and not self.record.get("divergence")


def descend(run: Run, heartbeat: Heartbeat) -> Fit:
    scored, pieces = curve_epochs(run.spec.training.epochs), []
    while run.status == "running":
        heartbeat()
        if len(piece := run.advance(seconds=SLICE_SECONDS, score_at=scored)):
            pieces.append(piece)
    summary, model = run.summary(), run.kept
    return Fit(
        {name: summary[name] for name in RECORDED} | {"weight_norm": model.network.weight_norm()},
        lambda x, y: model.outputs(x) - run.setup.targets(y),
        History.join(pieces).to_arrays(),
    )
