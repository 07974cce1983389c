"""The comparison as a study. Only running a cell imports the engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from descentlab.data.library import Library
from descentlab.data.samples import Array
from descentlab.experiments.ntk.summary import summarise
from descentlab.experiments.resolve import Setup, resolve_with, with_validation_rows
from descentlab.experiments.study import Cell, Heartbeat, Json
from descentlab.experiments.sweep.data_cache import DataCache
from descentlab.experiments.sweep.estimate import cell_seconds
from descentlab.experiments.sweep.plan import Workload
from descentlab.spec.ntk import NtkSpec, check_kernel_size
from descentlab.spec.sweep import SweepSpec

if TYPE_CHECKING:
    from descentlab.experiments.ntk.cell import CellRunner
    from descentlab.experiments.trainer import MakeTrainer


@dataclass(frozen=True, eq=False)
class NtkStudy:
    """A custom trainer's networks must be `descentlab.tangent.protocol.Differentiable`."""

    make_trainer: "MakeTrainer | None" = None
    cache: DataCache = field(default_factory=DataCache)

    def setup(self, spec: NtkSpec, library: Library, width: int, trial: int = 0) -> Setup:
        run = spec.train_spec(width, trial)
        return resolve_with(run, self.cache.prepared(run.data, run.seed, library))

    def resolve(self, spec: NtkSpec, library: Library) -> NtkSpec:
        if spec.training.cost is None:
            spec = spec.with_settings({"training.cost": "quadratic"})
        if spec.training.patience:
            spec = with_validation_rows(spec)
        widest = self.setup(spec, library, max(spec.widths))
        check_kernel_size(len(widest.data.train), widest.outputs)
        return spec

    def estimate(self, spec: NtkSpec, library: Library) -> list[float]:
        alike = SweepSpec(kernel_predictors=["linearized"])
        setups = (self.setup(spec, library, width) for width in spec.widths)
        work = (
            Workload(s.spec, s.data.encoding.task, s.inputs, s.outputs, s.data.sizes)
            for s in setups
        )
        return [cell_seconds(alike, one) for one in work] * spec.trials

    def run_cell(self, spec: NtkSpec, index: int, library: Library, heartbeat: Heartbeat) -> Cell:
        trial, width = spec.place(index)
        return self._runner.run(spec, index, self.setup(spec, library, width, trial), heartbeat)

    def summarise(self, spec: NtkSpec, cells: Sequence[Cell]) -> Json:
        return summarise(
            spec, [cell.record for cell in cells], custom=self.make_trainer is not None
        )

    def predictor(
        self, spec: NtkSpec, index: int, library: Library, name: str
    ) -> Callable[[Array], Array]:
        """A cell's `network` or a converged predictor: from network inputs to rows × outputs."""
        from descentlab.experiments.ntk.replay import predictor

        trial, width = spec.place(index)
        return predictor(
            self.setup(spec, library, width, trial), name, spec.ridge, self.make_trainer
        )

    @cached_property
    def _runner(self) -> "CellRunner":
        from descentlab.experiments.ntk.cell import CellRunner

        return CellRunner(self.make_trainer)
