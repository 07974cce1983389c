"""The engine's turn."""

from collections.abc import Callable
from typing import Any

from benchmarks.peers.work import Train, Work
from descentlab.engine.descent import Descent
from descentlab.experiments.run import Run


def prepare(work: Work) -> Train:
    setup = work.setup
    parts = {"train": (setup.data.train.x, setup.data.train.y)}

    def train() -> Callable[[], dict[str, Any]]:
        if work.scored:
            run = Run(setup)
            run.advance()
            return run.kept.network.weights
        descent = Descent(work.start.copy(), setup.objective, work.training, 0, parts)
        descent.descend(work.training.epochs)
        return descent.network.weights

    return train
