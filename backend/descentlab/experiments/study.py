"""A study is a job made of independent cells: a sweep or a tangent kernel comparison.

Whoever runs one (the server, the command, a script or a cluster) needs only this protocol.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, load, prepare
from descentlab.data.samples import Array, Samples
from descentlab.experiments.setup import SpecT
from descentlab.spec.data import Data, StoredData
from descentlab.spec.experiment import Experiment
from descentlab.version import VERSION
from descentlab.wire import Json

# Called several times a second while a cell works. It raises to abandon the cell.
Heartbeat = Callable[[], None]
# Long cells run first, so a worker meets every trial in turn, and should hold them all.
MOST_ENTRIES = 512
MOST_BYTES = 64 * 2**20
SLICE_SECONDS = 0.1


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


@dataclass(frozen=True, eq=False)
class _Entry:
    data: Data
    seed: int
    prepared: Prepared
    size: int


@dataclass
class DataCache:
    entries: list[_Entry] = field(default_factory=list)

    def prepared(self, data: Data, seed: int, library: Library) -> Prepared:
        seed = seed if data.seed is None else data.seed
        # Two libraries can hold different rows under one name.
        stored = library.samples(data) if isinstance(data, StoredData) else None
        for entry in self.entries:
            same_rows = stored is None or entry.prepared.samples is stored
            if entry.seed == seed and same_rows and entry.data == data:
                return entry.prepared
        self._make_room()
        prepared = prepare(data, seed, library)
        size = prepared.samples.x.nbytes + sum(rows.x.nbytes for rows in prepared.parts.values())
        self.entries = [_Entry(data, seed, prepared, size), *self.entries]
        return prepared

    def _make_room(self) -> None:
        kept, total = [], 0
        for entry in self.entries[: MOST_ENTRIES - 1]:
            total += entry.size
            if total <= MOST_BYTES:
                kept.append(entry)
        self.entries = kept


def stamped(kind: str, seed: int, status: str, body: Json) -> Json:
    """`body` is a run's summary with its `history`, or a study's summary with its `cells`."""
    return {"kind": kind, "version": VERSION, "seed": seed, **body, "status": status}


def data_facts(spec: Experiment, samples: Samples) -> Json:
    return {"source": spec.data.source, "hash": samples.digest, "notes": list(samples.notes)}


def study_summary(
    study: Study[SpecT], spec: SpecT, cells: Sequence[Cell], library: Library
) -> Json:
    """Where each trial draws its own points, `data` names those of the first."""
    samples = load(spec.data, spec.seed, library)
    return {**study.summarise(spec, cells), "data": data_facts(spec, samples)}
