"""A study is a job made of independent cells: a sweep or a tangent kernel comparison.

Whoever runs one (the server, the command, a script or a cluster) needs only this protocol.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from descentlab.data.library import Library
from descentlab.data.samples import Array
from descentlab.spec.experiment import Experiment

SpecT = TypeVar("SpecT", bound=Experiment)
Json = dict[str, Any]
# Called several times a second while a cell works. It raises to abandon the cell.
Heartbeat = Callable[[], None]


@dataclass(frozen=True)
class Cell:
    """A finished cell: a small record for lists and streams, and arrays fetched apart."""

    index: int
    record: Json
    arrays: Mapping[str, Array] = field(default_factory=dict)


class Study(Protocol[SpecT]):
    def resolve(self, spec: SpecT, library: Library) -> SpecT:
        """Fill in the defaults that depend on the data, or raise a `Refusal`."""

    def estimate(self, spec: SpecT, library: Library) -> list[float]:
        """Each cell's expected seconds on one core, by index."""

    def run_cell(self, spec: SpecT, index: int, library: Library, heartbeat: Heartbeat) -> Cell:
        """The same numbers wherever and whenever it runs."""

    def summarise(self, spec: SpecT, cells: Sequence[Cell]) -> Json:
        """The result, less its `cells`, from the cells finished so far."""
