"""The last stage of early stopping: the best model goes on to learn from the validation rows too.

It trains for as many epochs again, and the mean of its weights after each is kept. The mean takes
out the noise of the last steps (Izmailov et al. 2018). These epochs are not in the run's history.
"""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from descentlab.data.prepare import Rows
from descentlab.experiments.setup import Setup
from descentlab.experiments.trainers import Trainer, parts_of
from descentlab.spec.training import Training
from descentlab.wire import Answer

FEWEST_EPOCHS = 10


class RefitFacts(Answer):
    rows: int
    epochs: int


def refit_epochs(best_epoch: int) -> int:
    return max(best_epoch, FEWEST_EPOCHS)


def with_validation_in_training(setup: Setup) -> Setup:
    data = setup.data
    pairs = zip(vars(data.train).values(), vars(data.validation).values(), strict=True)
    joined = Rows(*map(np.concatenate, pairs))
    return replace(setup, data=replace(data, train=joined, validation=joined.at(slice(0))))


class Refit:
    def __init__(
        self, setup: Setup, trainer: Trainer, best: Any, best_epoch: int, training: Training
    ) -> None:
        parts = {"train": parts_of(with_validation_in_training(setup))["train"]}
        self._trainer = trainer.restarted(best.copy(), training, parts)
        self._epochs = refit_epochs(best_epoch)
        self._sum = np.zeros(len(best.packed()))

    @property
    def seconds(self) -> float:
        return self._trainer.seconds

    def advance(self, deadline: float) -> Any:
        """The refitted network, or None if `time.perf_counter()` passes `deadline` first."""
        trainer = self._trainer
        while (epoch := trainer.epoch) < self._epochs:
            trainer.descend(epoch + 1, deadline)
            if trainer.epoch > epoch:
                with np.errstate(invalid="ignore"):
                    self._sum += trainer.network.packed()
            if trainer.epoch < self._epochs and time.perf_counter() >= deadline:
                return None
        trainer.network.set_packed(self._sum / self._epochs)
        return trainer.network
