"""A sweep as a study. Only running a cell, or opening one, imports the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from descentlab.data.library import Library
from descentlab.experiments.resolve import resolve_with
from descentlab.experiments.study import Cell, Heartbeat, Json
from descentlab.experiments.sweep.data_cache import DataCache
from descentlab.experiments.sweep.estimate import cell_seconds
from descentlab.experiments.sweep.plan import with_defaults, workloads
from descentlab.experiments.sweep.summary import summarise
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec

if TYPE_CHECKING:
    from descentlab.experiments.trainer import MakeTrainer


@dataclass(frozen=True, eq=False)
class SweepStudy:
    make_trainer: "MakeTrainer | None" = None
    cache: DataCache = field(default_factory=DataCache)

    def resolve(self, spec: SweepSpec, library: Library) -> SweepSpec:
        if self.make_trainer and spec.method == "random_features":
            raise Refusal("A custom network is trained by descent. Leave `method` out.", "method")
        return with_defaults(spec, library, self.cache)

    def estimate(self, spec: SweepSpec, library: Library) -> list[float]:
        return [cell_seconds(spec, w) for w in workloads(spec, library, self.cache)] * spec.trials

    def run_cell(self, spec: SweepSpec, index: int, library: Library, heartbeat: Heartbeat) -> Cell:
        from descentlab.experiments.sweep.cell import run_cell

        return run_cell(spec, index, library, self.cache, heartbeat, self.make_trainer)

    def summarise(self, spec: SweepSpec, cells: Sequence[Cell]) -> Json:
        return summarise(spec, cells)

    def train_spec(
        self, spec: SweepSpec, index: int, library: Library, epoch: int | None = None
    ) -> TrainSpec:
        """The run that ends with a cell's very model, or with that model at an earlier epoch."""
        if not 0 <= index < spec.cell_count:
            raise Refusal(f"The cells are numbered 0 to {spec.cell_count - 1}.", "index")
        trial, point = spec.place(index)
        at = spec.point(point)
        run = spec.train_spec(at, trial)
        if spec.method == "descent":
            if epoch is None:
                return run
            if epoch > run.training.epochs:
                raise Refusal(f"This cell has {run.training.epochs:,} epochs.", "epoch")
            return run.with_settings({"training.epochs": epoch, "training.patience": None})

        from descentlab.experiments.sweep.random_features import solved_weights

        setup = resolve_with(run, self.cache.prepared(run.data, run.seed, library))
        weights = solved_weights(setup, spec.ridge_at(at))
        return run.with_settings({"initial_weights": weights, "training.epochs": 0})
