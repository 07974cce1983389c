"""One training run: a pure function of its spec, however it is sliced, paused or replayed."""

import math
import time
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired

import numpy as np

from descentlab.data.samples import Array, Label
from descentlab.experiments.fitted import FittedModel
from descentlab.experiments.measures import Scores
from descentlab.experiments.refit import Refit, RefitFacts, refit_epochs
from descentlab.experiments.reports import DataFacts, History, data_facts
from descentlab.experiments.scoring import NEVER, Scored, Scorer
from descentlab.experiments.setup import Setup, check_decay, resolve_with
from descentlab.experiments.trainers import NATIVE, Trainer, parts_of
from descentlab.spec.data import Task
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Training
from descentlab.tangent.empirical import largest_eigenvalue
from descentlab.wire import Answer

# Adam's steps are bounded, so a hopeless rate can leave the cost huge but finite for ever.
BLOW_UP = 1e6


class Divergence(Answer):
    epoch: int
    advice: str


class RunSummary(Answer):
    epoch: int
    kept_epoch: int
    """That of the kept model: under early stopping the best, and otherwise the latest."""
    stopped_early: bool
    refit: NotRequired[RefitFacts]
    """What the kept model went on to train on. Its validation scores are from before that."""
    metrics: Scores
    """The kept model's scores, such as `test_accuracy`."""
    sizes: dict[str, int]
    seconds: dict[str, float]
    parameters: int
    learning_rate: float
    task: Task
    classes: list[Label] | None
    data: DataFacts
    divergence: Divergence | None


class Run:
    def __init__(
        self,
        setup: Setup,
        checkpoint: Mapping[str, Array] | None = None,
        trainer: Trainer | None = None,
        rate_unit: float | None = None,
    ) -> None:
        """`rate_unit` is n/λmax of the starting kernel, for a caller that knows it already."""
        self.setup = setup
        self.trainer = trainer or NATIVE.trainer(setup)
        self._scorer = Scorer(setup)
        self.columns = self._scorer.columns
        self._latest = self._best = self._scorer.blank
        self._best_network: Any = None
        self._refit: Refit | None = None  # while it is under way
        self._refitted: tuple[Any, Scored] | None = None  # from the best model
        self._first_cost = math.nan
        self._diverged_at = NEVER
        self._rate_unit = 1.0
        if checkpoint is not None:
            self._restore(checkpoint)
        elif setup.spec.training.relative_rate:
            self._rate_unit = rate_unit or self._measure_rate_unit()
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
        return "done" if self._latest.epoch >= self._end and not self.refit_due else "running"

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
        """The run's result: under early stopping the best model or its refit, or the latest."""
        return FittedModel(self._kept[0], self.setup.data.encoding, self.setup.objective)

    @property
    def is_refitted(self) -> bool:
        """A refit that blew up leaves the best model as it was."""
        return self._kept[1] not in (self._best, self._latest)

    @property
    def _kept(self) -> tuple[Any, Scored]:
        if self._refitted and self._latest.epoch >= self._end:
            return self._refitted
        if self._best_network:
            return self._best_network, self._best
        return self.trainer.settled, self._latest

    @property
    def refit_due(self) -> bool:
        wanted = self.spec.training.refit and self._best_network and not self._refitted
        return bool(wanted) and self._latest.epoch >= self._end

    def kept_logits(self) -> dict[str, Array]:
        """The last layer's z for each part. A refit has seen the validation rows, so for those
        the model from before it answers."""
        networks = {"validation": self._best_network} if self.is_refitted else {}
        parts = self.setup.data.parts
        return {part: networks.get(part, self._kept[0]).logits(parts[part].x) for part in parts}

    def advance(
        self,
        until: int | None = None,
        seconds: float | None = None,
        score_at: Sequence[int] | None = None,
    ) -> History:
        """Train until epoch `until`, the end, or for about `seconds`, which may end mid-epoch.

        Returns the scores of each new epoch, or of those in the sorted `score_at` and the last.
        A refit lies past the last epoch.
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
        if self.refit_due and (until is None or until > self._end):
            self._advance_refit(deadline)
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
        scores = self._scorer.scores(trainer)
        if trainer.epoch == 0:
            self._first_cost = scores[0]
        if not (self._is_sound(scores[0]) and trainer.settle()):
            self._diverged_at = trainer.epoch
            return False
        self._latest = Scored(trainer.epoch, scores)
        if self._training.patience:
            watched = self.columns.index("validation_cost")
            if self._best.epoch == NEVER or scores[watched] < self._best.scores[watched]:
                self._best, self._best_network = self._latest, trainer.settled.copy()
                self._refit = self._refitted = None
                self._set_end()
        return True

    def _advance_refit(self, deadline: float) -> None:
        best, start = self._best, self._best_network
        # With the settings that led to the best epoch, no later change can outdate a refit.
        training = self._absolute(self.spec.training_at(best.epoch - 1))
        self._refit = self._refit or Refit(self.setup, self.trainer, start, best.epoch, training)
        if network := self._refit.advance(deadline):
            self.trainer.seconds += self._refit.seconds
            self._refit = None
            found = self._scorer.scores(
                self.trainer.restarted(network, training, parts_of(self.setup))
            )
            scores = [
                before if column.startswith("validation") else after
                for column, before, after in zip(self.columns, best.scores, found, strict=True)
            ]
            sound = self._is_sound(found[0])
            self._refitted = (network, Scored(best.epoch, scores)) if sound else (start, best)

    def _is_sound(self, cost: float) -> bool:
        return cost < BLOW_UP * max(self._first_cost, 1)

    def _absolute(self, training: Training) -> Training:
        if not training.relative_rate:
            return training
        rate = training.learning_rate * self._rate_unit
        check_decay(rate, training.l2, len(self.setup.data.train))
        return training.model_copy(update={"learning_rate": rate})

    def _measure_rate_unit(self) -> float:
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
                self.trainer.edit(change.weights)
        self.trainer.configure(self._absolute(self._training))

    def checkpoint(self) -> dict[str, Array]:
        """All that is needed to go on from here, but for a refit under way, which starts again.

        Only when `between_epochs`.
        """
        marks = [self._first_cost, self._diverged_at, self._rate_unit, self.trainer.seconds]
        saved, scored = self.trainer.save(), [self._latest, self._best]
        if self._best_network:
            saved["best_parameters"] = self._best_network.packed()
        if self._refitted:
            saved["refitted_parameters"] = self._refitted[0].packed()
            scored.append(self._refitted[1])
        return saved | self._scorer.save(scored) | {"marks": np.array(marks, np.float64)}

    def _restore(self, checkpoint: Mapping[str, Array]) -> None:
        def network(name: str) -> Any:
            copy = self.trainer.network.copy()
            copy.set_packed(checkpoint[name])
            return copy

        self.trainer.load(checkpoint)
        marks = checkpoint["marks"].tolist()
        self._first_cost, diverged_at, self._rate_unit, self.trainer.seconds = marks
        self._diverged_at = int(diverged_at)
        self._latest, self._best, *refitted = self._scorer.load(checkpoint)
        if "best_parameters" in checkpoint:
            self._best_network = network("best_parameters")
        if refitted:
            self._refitted = network("refitted_parameters"), refitted[0]

    def summary(self) -> RunSummary:
        """The result so far, less its history."""
        data, kept = self.setup.data, self._kept[1]
        summary: RunSummary = {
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
            "data": data_facts(self.spec, data.samples),
            "divergence": self._divergence() if self.status == "diverged" else None,
        }
        if self.is_refitted:
            rows = len(data.train) + len(data.validation)
            summary["refit"] = {"rows": rows, "epochs": refit_epochs(kept.epoch)}
            if not len(data.test):  # nothing was to be held out, and in the end nothing is
                summary["sizes"] = data.sizes | {"train": rows, "validation": 0}
        return summary

    def _divergence(self) -> Divergence:
        epoch = self._diverged_at
        advice = (
            f"The cost blew up at epoch {epoch:,}, and the last finite weights are kept. "
            f"Try a learning rate of {self._training.learning_rate / 10:.3g} or lower."
            if epoch
            else "The cost overflows before any step. Use smaller starting weights or fewer layers."
        )
        if not self.spec.data.standardize:
            advice += " Standardising the data may also help."
        return {"epoch": epoch, "advice": advice}
