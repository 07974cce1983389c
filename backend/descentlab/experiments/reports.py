"""What a result of any kind says, the same from the server, the command and Python."""

from enum import StrEnum

from descentlab.data.samples import Samples
from descentlab.spec.experiment import Experiment
from descentlab.spec.job import Kind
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


class DataFacts(Answer):
    source: str
    hash: str
    """The SHA-256 of the rows. Where each trial draws its own, of the first trial's."""
    notes: list[str]


def stamp(kind: Kind, seed: int, status: Status, version: str = VERSION) -> Stamp:
    return {"kind": kind, "version": version, "seed": seed, "status": status}


def data_facts(spec: Experiment, samples: Samples) -> DataFacts:
    return {"source": spec.data.source, "hash": samples.digest, "notes": list(samples.notes)}
