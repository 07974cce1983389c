"""One training run: a pure function of its spec, however it is sliced, paused or replayed."""

import math
import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.descent import Descent
from descentlab.experiments.fitted import FittedModel
from descentlab.experiments.history import History
from descentlab.experiments.setup import Setup, check_decay, resolve_with
from descentlab.experiments.trainers.native import MakeTrainer, engine_trainer
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Training

NEVER = -1
# Adam's steps are bounded, so a hopeless rate can leave the cost huge but finite for ever.
BLOW_UP = 1e6


class Scored(NamedTuple):
    epoch: int
    scores: Sequence[float]  # in the order of `Run.columns`


class Run:
    def __init__(
        self,
        setup: Setup,
        checkpoint: Mapping[str, Array] | None = None,
        make_trainer: MakeTrainer = engine_trainer,
    ) -> None:
        self.setup = setup
        self.trainer = make_trainer(setup)
        self._parts = list(setup.data.parts)
        score = "mse" if setup.data.encoding.classes is None else "accuracy"
        self.columns = [f"{part}_{name}" for part in self._parts for name in ("cost", score)]
        self._latest = self._best = Scored(NEVER, [math.nan] * len(self.columns))
        self._best_network: Any = None
        self._first_cost = math.nan
        self._diverged_at = NEVER
        if checkpoint is None:
            self._rate_unit = self._measure_rate_unit()
        else:
            self._restore(checkpoint)
        self._adopt_spec()

    @property
    def spec(self) -> TrainSpec:
        return self.setup.spec

    @property
    def epoch(self) -> int:
        """How many epochs are complete. After a divergence, the last sound one."""
        return self.trainer.epoch if self._diverged_at == NEVER else max(self._latest.epoch, 0)

    @property
    def between_epochs(self) -> bool:
        return self.trainer.between_epochs

    @property
    def open_epoch(self) -> int:
        """The earliest epoch at which a change can still be made."""
        return self.trainer.epoch + (not self.between_epochs)

    @property
    def status(self) -> Literal["running", "done", "diverged"]:
        if self._diverged_at != NEVER:
            return "diverged"
        return "done" if self._latest.epoch >= self._end else "running"

    @property
    def learning_rate(self) -> float:
        """The absolute rate in force."""
        return self._training.learning_rate * self._rate_unit

    @property
    def metrics(self) -> dict[str, float]:
        """The scores at the latest scored epoch."""
        return dict(zip(self.columns, self._latest.scores, strict=True))

    @property
    def model(self) -> FittedModel:
        """The model at the latest scored epoch. It moves on with the run: copy it to keep it."""
        return FittedModel(self.trainer.settled, self.setup.data.encoding, self.setup.objective)

    @property
    def kept(self) -> FittedModel:
        """The run's result: under early stopping the best model, and otherwise the latest."""
        network = self._best_network or self.trainer.settled
        return FittedModel(network, self.setup.data.encoding, self.setup.objective)

    def advance(
        self,
        until: int | None = None,
        seconds: float | None = None,
        score_at: Sequence[int] | None = None,
    ) -> History:
        """Train until epoch `until`, the end, or for about `seconds`, which may end mid-epoch.

        Returns the scores of each new epoch, or of those in the sorted `score_at` and the last.
        """
        deadline = math.inf if seconds is None else time.perf_counter() + seconds
        goal = self.spec.training.epochs if until is None else until
        trainer, earliest = self.trainer, self.open_epoch
        # Flat lists: a container kept for each epoch would set off the garbage collector.
        epochs: list[int] = []
        scores: list[float] = []
        while self._diverged_at == NEVER and (latest := self._latest.epoch) < self._end:
            if latest >= goal:
                break
            wanted = stop = latest + 1
            if score_at is not None:
                wanted = self._next_wanted(score_at)
                stop = self._next_stop(min(wanted, goal))
            if stop < earliest:
                stop = earliest
            trainer.descend(stop, deadline)
            if trainer.epoch < stop or not self._score():
                break
            if stop == wanted or stop == self._end:
                epochs.append(stop)
                scores += self._latest.scores
            if stop in self._change_epochs:
                self._apply_changes()
            if time.perf_counter() >= deadline:
                break
        table = np.array(scores).reshape(len(epochs), len(self.columns)).T.copy()
        return History(np.array(epochs, np.int64), dict(zip(self.columns, table, strict=True)))

    def seek(self, epoch: int, seconds: float | None = None) -> None:
        """Replay up to `epoch`, without scoring the epochs on the way."""
        # The epoch before is scored too, so that it is the one kept if `epoch` diverges.
        self.advance(epoch, seconds, score_at=[epoch - 1])

    def stands_at(self, epoch: int) -> bool:
        """Whether `model` and `metrics` are of `epoch`. A `seek` that ran out of time lags."""
        return self.epoch == epoch == max(self._latest.epoch, 0)

    def amend(self, spec: TrainSpec) -> None:
        """Take a spec that differs only in its length, or in changes from `open_epoch` on."""
        now = self.open_epoch
        old, new = ([c for c in each.changes if c.epoch < now] for each in (self.spec, spec))
        if old != new:
            raise ValueError(f"A change before epoch {now} needs a replay.")
        self.setup = resolve_with(spec, self.setup.data)
        self._adopt_spec()

    def _set_end(self) -> None:
        """The last epoch, as things stand: early stopping moves it with each new best."""
        epochs, patience = self.spec.training.epochs, self.spec.training.patience
        self._end = min(epochs, max(self._best.epoch, 0) + patience) if patience else epochs

    def _next_wanted(self, score_at: Sequence[int]) -> int:
        place = bisect_right(score_at, self._latest.epoch)
        return int(score_at[place]) if place < len(score_at) else self._end

    def _next_stop(self, wanted: int) -> int:
        """Training also halts to score the start, for early stopping, and for each change."""
        latest = self._latest.epoch
        if wanted == latest + 1 or latest == NEVER or self.spec.training.patience:
            return latest + 1
        changes = (epoch for epoch in self._change_epochs if epoch > latest)
        return min(wanted, self._end, *changes)

    def _score(self) -> bool:
        """Score the epoch just completed. False if the run has diverged."""
        trainer = self.trainer
        scores: list[float] = []
        for part in self._parts:
            scores += trainer.score(part).values()
        if trainer.epoch == 0:
            self._first_cost = scores[0]
        if not (scores[0] < BLOW_UP * max(self._first_cost, 1) and trainer.settle()):
            self._diverged_at = trainer.epoch
            return False
        self._latest = Scored(trainer.epoch, scores)
        if self._training.patience:
            watched = self.columns.index("validation_cost")
            if self._best.epoch == NEVER or scores[watched] < self._best.scores[watched]:
                self._best, self._best_network = self._latest, trainer.settled.copy()
                self._set_end()
        return True

    def _measure_rate_unit(self) -> float:
        if not self.spec.training.relative_rate:
            return 1.0
        from descentlab.tangent.empirical import largest_eigenvalue  # SciPy is slow to load

        x = self.setup.data.train.x
        sharpest = largest_eigenvalue(self.trainer.network, x)
        if not 0 < sharpest < math.inf:
            raise Refusal(
                f"The starting kernel's largest eigenvalue is {sharpest}, which sets no rate. "
                "Give an absolute rate, or another initialisation.",
                "training.relative_rate",
            )
        return len(x) / sharpest

    def _adopt_spec(self) -> None:
        self._change_epochs = {change.epoch for change in self.spec.changes}
        self._training = self.spec.training
        self._applied = 0
        self._set_end()
        self._apply_changes()

    def _apply_changes(self) -> None:
        """Bring in what was changed by the latest scored epoch. Doing so twice is harmless."""
        now, changes = self._latest.epoch, self.spec.changes
        while self._applied < len(changes) and (change := changes[self._applied]).epoch <= now:
            self._training = change.applied_to(self._training)
            self._applied += 1
            if change.weights and change.epoch == self.trainer.epoch and self.between_epochs:
                self._engine.edit(change.weights)
        training = self._training
        if training.relative_rate:
            check_decay(self.learning_rate, training.l2, len(self.setup.data.train))
            training = training.model_copy(update={"learning_rate": self.learning_rate})
        self.trainer.configure(training)

    @property
    def _engine(self) -> Descent:
        if not isinstance(self.trainer, Descent):
            raise Refusal("A custom network has no checkpoints, and its weights cannot be edited.")
        return self.trainer

    def checkpoint(self) -> dict[str, Array]:
        """All that is needed to go on from here. Only when `between_epochs`."""
        marks = [self._first_cost, self._diverged_at, self._rate_unit, self.trainer.seconds]
        best = {"best_parameters": self._best_network.packed()} if self._best_network else {}
        return {
            **self._engine.save(),
            **best,
            "marks": np.array(marks, np.float64),
            "scored": np.array([[row.epoch, *row.scores] for row in (self._latest, self._best)]),
        }

    def _restore(self, checkpoint: Mapping[str, Array]) -> None:
        self._engine.load(checkpoint)
        marks = checkpoint["marks"].tolist()
        self._first_cost, diverged_at, self._rate_unit, self.trainer.seconds = marks
        self._diverged_at = int(diverged_at)
        self._latest, self._best = (
            Scored(int(epoch), scores) for epoch, *scores in checkpoint["scored"].tolist()
        )
        if "best_parameters" in checkpoint:
            self._best_network = self._engine.network.copy()
            self._best_network.set_packed(checkpoint["best_parameters"])

    def summary(self) -> dict[str, Any]:
        """The result so far, less its history."""
        data, kept = self.setup.data, self._best if self._best_network else self._latest
        diverged = self._diverged_at != NEVER
        return {
            "epoch": self.epoch,
            "kept_epoch": max(kept.epoch, 0),
            "stopped_early": self.status == "done" and self.epoch < self.spec.training.epochs,
            "metrics": dict(zip(self.columns, kept.scores, strict=True)),
            "sizes": data.sizes,
            "seconds": {"training": self.trainer.seconds},
            "parameters": self.trainer.network.parameter_count,
            "learning_rate": self.learning_rate,
            "task": data.encoding.task,
            "classes": data.encoding.classes,
            "data": {
                "source": self.spec.data.source,
                "hash": data.samples.digest,
                "notes": list(data.samples.notes),
            },
            "divergence": (
                divergence_report(self.spec, self._diverged_at, self._training)
                if diverged
                else None
            ),
        }


def divergence_report(spec: TrainSpec, epoch: int, training: Training) -> dict[str, Any]:
    """`training` holds the settings that were in force."""
    if epoch == 0:
        advice = "The cost overflows before any step. Use smaller starting weights or fewer layers."
    else:
        advice = (
            f"The cost blew up at epoch {epoch:,}, and the last finite weights are kept. "
            f"Try a learning rate of {training.learning_rate / 10:.3g} or lower."
        )
    if not spec.data.standardize:
        advice += " Standardising the data may also help."
    return {"epoch": epoch, "advice": advice}
