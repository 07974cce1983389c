"""A cell's fitted model, and fitting one by descent."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.experiments.history import History
from descentlab.experiments.model import chosen_classes
from descentlab.experiments.run import Run
from descentlab.experiments.study import Heartbeat, Json
from descentlab.experiments.sweep.bias_variance import probe
from descentlab.experiments.sweep.scores import curve_epochs

SLICE_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class Fit:
    network: Any  # the engine's, or a custom trainer's
    record: Json
    curves: dict[str, Array] = field(default_factory=dict)

    @property
    def sound(self) -> bool:
        finite = all(math.isfinite(score) for score in self.record["metrics"].values())
        return finite and not self.record.get("divergence")

    def probed(self, data: Prepared, shared: Prepared) -> dict[str, Array]:
        def predict(x: Array) -> Array:
            logits: Array = self.network.logits(x)
            return (
                logits.astype(np.float64)
                if data.encoding.classes is None
                else chosen_classes(logits)
            )

        return probe(data, shared, predict)


def descend(run: Run, heartbeat: Heartbeat) -> Fit:
    scored, pieces = curve_epochs(run.spec.training.epochs), []
    while run.status == "running":
        heartbeat()
        if len(piece := run.advance(seconds=SLICE_SECONDS, score_at=scored)):
            pieces.append(piece)
    summary, network = run.summary(), run.kept.network
    record = {
        name: summary[name]
        for name in ("parameters", "metrics", "epoch", "kept_epoch", "divergence")
    }
    record["weight_norm"] = network.weight_norm()
    return Fit(network, record, History.join(pieces).to_arrays())
