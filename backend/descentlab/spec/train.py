"""The spec of one training run, and of the changes made while it runs."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from descentlab.spec.base import Spec
from descentlab.spec.experiment import Experiment
from descentlab.spec.limits import MAX_CHANGES, MAX_EPOCHS
from descentlab.spec.model import WeightEdit, Weights
from descentlab.spec.refusal import Refusal
from descentlab.spec.training import Training

LIVE_SETTINGS = tuple(
    f"training.{name}"
    for name in ("learning_rate", "l1", "l2", "dropout", "batch_size", "optimizer")
)
_WHOLE_RUN_SETTINGS: tuple[str, ...] = ("training.epochs", "name")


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
