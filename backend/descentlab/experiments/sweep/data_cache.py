"""Prepared data, kept for the other cells of its trial."""

from dataclasses import dataclass, field

from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, prepare
from descentlab.spec.data import Data
from descentlab.spec.stored import StoredData

# Long cells run first, so a worker meets every trial in turn, and should hold them all.
MOST_ENTRIES = 512
MOST_BYTES = 64 * 2**20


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
