"""A job in this process: its spec, its rows and any custom network."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from descentlab.data.library import Library
from descentlab.data.tables.cells import tidy
from descentlab.experiments.study import Cell, Heartbeat, Json, Study
from descentlab.spec.job import JobSpec

if TYPE_CHECKING:
    from descentlab.api.custom.factory import CustomNetwork


@dataclass(frozen=True, eq=False)
class LocalJob:
    spec: JobSpec
    library: Library
    custom: "CustomNetwork | None" = None
    reading: Json = field(default_factory=dict)

    @cached_property
    def study(self) -> Study[Any]:
        """One of its own, so that the data which it prepares is freed with the job."""
        if self.spec.kind == "ntk":
            from descentlab.experiments.ntk.study import NtkStudy

            return NtkStudy(self.custom)
        from descentlab.experiments.sweep.study import SweepStudy

        return SweepStudy(self.custom)

    @property
    def title(self) -> str:
        return tidy(self.spec.name or "") or self.spec.kind

    @property
    def marks(self) -> Json:
        """What a result must say besides, where the spec does not tell the whole story."""
        custom = {"custom_network": {"row_shape": self.custom.row_shape}} if self.custom else {}
        return custom | ({"reading": self.reading} if self.reading else {})

    def like_a_worker(self) -> AbstractContextManager[Any]:
        """PyTorch's bits change with its number of threads, and a cell's must not."""
        return self.custom.on_one_thread() if self.custom else nullcontext()

    def run_cell(self, index: int, heartbeat: Heartbeat) -> Cell:
        with self.like_a_worker():
            return self.study.run_cell(self.spec, index, self.library, heartbeat)
