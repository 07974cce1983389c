"""What every kind of job has; one training run, and the changes made while it runs."""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, field_validator, model_validator

from descentlab.spec.base import MAX_CHANGES, MAX_EPOCHS, Seed, Spec
from descentlab.spec.data import Data, GeneratedData
from descentlab.spec.model import Model, WeightEdit, Weights
from descentlab.spec.refusal import Refusal
from descentlab.spec.training import Training

MAX_TRIALS = 1_000
LIVE_SETTINGS = tuple(
    f"training.{name}"
    for name in ("learning_rate", "l1", "l2", "dropout", "batch_size", "optimizer")
)
_WHOLE_RUN_SETTINGS: tuple[str, ...] = ("training.epochs", "name")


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


class Change(Spec):
    """What was changed once `epoch` epochs were complete."""

    epoch: int = Field(ge=0, le=MAX_EPOCHS)
    set: dict[str, Any] = Field({}, description="Live settings by dotted path.")
    weights: list[WeightEdit] = Field([], max_length=MAX_CHANGES)

    def applied_to(self, training: Training) -> Training:
        for path in self.set:
            if path not in LIVE_SETTINGS:
                raise Refusal(
                    f"Only {', '.join(LIVE_SETTINGS)} can change during a run. "
                    "Start a new run, or fork at epoch 0.",
                    path,
                )
        return Experiment(training=training).with_settings(self.set).training


class TrainSpec(Experiment):
    """Train one network."""

    kind: Literal["train"] = "train"
    initial_weights: Weights | None = None
    """Start from these weights instead of drawing them."""
    changes: list[Change] = Field([], max_length=MAX_CHANGES)
    """What was changed during the run, in order."""

    @field_validator("changes")
    @classmethod
    def _in_order(cls, changes: list[Change]) -> list[Change]:
        if any(first.epoch > second.epoch for first, second in pairwise(changes)):
            raise Refusal("List the changes in the order of their epochs.")
        return changes

    @model_validator(mode="after")
    def _changes_are_valid(self) -> Self:
        self.training_at(MAX_EPOCHS)
        return self

    def training_at(self, epoch: int) -> Training:
        """The settings in force once `epoch` epochs are complete."""
        training = self.training
        for change in self.changes:
            if change.epoch <= epoch:
                training = change.applied_to(training)
        return training

    def changed(
        self, epoch: int, settings: Mapping[str, Any], weights: Sequence[WeightEdit] = ()
    ) -> Self:
        """Record a change at `epoch`. A run's name and length leave its past as it is."""
        live = dict(settings)
        whole_run = {path: live.pop(path) for path in _WHOLE_RUN_SETTINGS if path in live}
        changes = list(self.changes)
        if live or weights:
            changes.append(Change.parse({"epoch": epoch, "set": live, "weights": list(weights)}))
            changes.sort(key=lambda change: change.epoch)
        return self.with_settings({**whole_run, "changes": changes})

    def forked(self, epoch: int, settings: Mapping[str, Any]) -> Self:
        """The run that shares this one's first `epoch` epochs. At 0, any setting may differ."""
        past = [change for change in self.changes if change.epoch <= epoch]
        if epoch > 0:
            return self.model_copy(update={"changes": past}).changed(epoch, settings)
        kept = [change.model_copy(update={"set": {}}) for change in past if change.weights]
        start = {"training": self.training_at(0), "changes": kept}
        return self.model_copy(update=start).with_settings(settings)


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

    def trial_run(self, trial: int) -> TrainSpec:
        seed = self.trial_seed(trial)
        # With its length given, a cell that is run alone does not get the default model.
        training = self.training.model_copy(update={"epochs": self.training.epochs})
        return TrainSpec(seed=seed, data=self.data, model=self.model, training=training)
