"""What results share: a status, a stamp, the facts of their data, and scores by epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from descentlab.data.samples import Array, Samples
from descentlab.spec.job import Kind
from descentlab.spec.train import Experiment
from descentlab.version import VERSION
from descentlab.wire import Answer


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    DIVERGED = "diverged"
    CANCELLED = "cancelled"
    FAILED = "failed"

    @property
    def is_active(self) -> bool:
        """It has, or waits for, a worker."""
        return self in (Status.QUEUED, Status.RUNNING)

    @property
    def is_complete(self) -> bool:
        """It has nothing left to compute."""
        return self in (Status.DONE, Status.DIVERGED)

    @property
    def is_final(self) -> bool:
        """It has ended, well or badly."""
        return not self.is_active and self is not Status.PAUSED


class Stamp(Answer):
    kind: Kind
    version: str
    """Of the Descent Lab that took the job."""
    seed: int
    status: Status


def stamp(kind: Kind, seed: int, status: Status, version: str = VERSION) -> Stamp:
    return {"kind": kind, "version": version, "seed": seed, "status": status}


class DataFacts(Answer):
    source: str
    hash: str
    """The SHA-256 of the rows. Where each trial draws its own, of the first trial's."""
    notes: list[str]


def data_facts(spec: Experiment, samples: Samples) -> DataFacts:
    return {"source": spec.data.source, "hash": samples.digest, "notes": list(samples.notes)}


@dataclass(frozen=True, eq=False)
class History:
    epochs: Array
    columns: dict[str, Array]  # such as `train_cost` and `test_accuracy`, a value an epoch

    def __len__(self) -> int:
        return len(self.epochs)

    @classmethod
    def join(cls, pieces: Sequence["History"]) -> Self:
        """A run that a later version went on with lacks the newer scores in its early epochs."""
        if not pieces:
            return cls(np.empty(0, np.int64), {})
        columns = {
            name: np.concatenate([piece._column(name) for piece in pieces])
            for name in pieces[-1].columns
        }
        return cls(np.concatenate([piece.epochs for piece in pieces]), columns)

    def between(self, first: int, last: int | None = None) -> Self:
        start = self.epochs.searchsorted(first)
        stop = None if last is None else self.epochs.searchsorted(last, "right")
        return self.from_arrays({name: a[start:stop] for name, a in self.to_arrays().items()})

    def to_arrays(self) -> dict[str, Array]:
        return {"epochs": self.epochs, **self.columns}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["epochs"], {name: arrays[name] for name in arrays if name != "epochs"})

    def _column(self, name: str) -> Array:
        return self.columns[name] if name in self.columns else np.full(len(self), np.nan)
