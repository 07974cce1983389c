"""The last stage of early stopping: the best model goes on to learn from the validation rows too.

It trains for as many epochs again, and the mean of its weights after each is kept. The mean takes
out the noise of the last steps (Izmailov et al. 2018). These epochs are not in the run's history.
"""

import time
from typing import Any

import numpy as np

from descentlab.experiments.setup import Setup
from descentlab.experiments.trainers import Trainer
from descentlab.spec.training import Training
from descentlab.wire import Answer

FEWEST_EPOCHS = 10


class RefitFacts(Answer):
    rows: int
    epochs: int


def refit_epochs(best_epoch: int) -> int:
    return max(best_epoch, FEWEST_EPOCHS)


class Refit:
    def __init__(
        self, setup: Setup, trainer: Trainer, best: Any, best_epoch: int, training: Training
    ) -> None:
        train, validation = setup.data.train, setup.data.validation
        rows = np.concatenate([train.x, validation.x]), np.concatenate([train.y, validation.y])
        self._trainer = trainer.restarted(best.copy(), training, {"train": rows})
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
