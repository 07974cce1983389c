"""What every kind of job has, and the repeated trials of a study."""

import hashlib
from abc import abstractmethod
from typing import TypeVar

from pydantic import Field

from descentlab.spec.base import Seed, Spec
from descentlab.spec.data import Data, GeneratedData
from descentlab.spec.model import Model
from descentlab.spec.refusal import Refusal
from descentlab.spec.training import Training

MAX_TRIALS = 1_000


class Experiment(Spec):
    """Data, a network and a way to train it."""

    name: str | None = Field(None, max_length=200)
    """A name for the job."""
    seed: Seed = 0
    """Fixes every random draw: the same spec gives the same run."""
    data: Data = GeneratedData()
    model: Model = Model()
    training: Training = Training()
    pace: float | None = Field(None, ge=0.01, le=1e6, title="Speed")
    """Epochs a second, for watching a training run; without it, full speed."""
    start_paused: bool = False
    """Wait for `resume` or `step` before starting."""
    scratch: bool = False
    """Unsaved work: it stops when nobody watches, and later expires."""


ExperimentT = TypeVar("ExperimentT", bound=Experiment)


class Trials(Experiment):
    """An experiment that is repeated with fresh random draws."""

    trials: int = Field(5, ge=1, le=MAX_TRIALS)
    """Repeats of each setting, each with fresh random draws."""

    @property
    @abstractmethod
    def cell_count(self) -> int: ...

    def trial_seed(self, trial: int) -> int:
        """Trial 0 is the job's own seed. Later ones are hashed, so that two seeds share none."""
        if trial == 0:
            return self.seed
        return int.from_bytes(hashlib.sha256(f"{self.seed} {trial}".encode()).digest()[:6])


def with_width(spec: ExperimentT, width: int, field: str) -> ExperimentT:
    """Give the narrowest hidden layer `width` units, and keep the others' ratios to it."""
    units = [layer.units for layer in spec.model.layers]
    if not units:
        raise Refusal("The model has no hidden layer to widen. Add one to `model.hidden`.", field)
    widened = [round(width * count / min(units)) for count in units]
    hidden = [
        count if isinstance(layer, int) else {**layer.model_dump(), "units": count}
        for layer, count in zip(spec.model.hidden, widened, strict=True)
    ]
    try:
        return spec.with_settings({"model.hidden": hidden})
    except Refusal as refusal:
        raise Refusal(f"At width {width:,}: {refusal.message}", field) from None
