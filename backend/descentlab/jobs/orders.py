"""What the server asks of a worker about a training run, and what comes back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from descentlab.experiments.history import History


class View(NamedTuple):
    """How a watcher wants frames."""

    binary: bool = True
    units: bool = False


class Place(NamedTuple):
    """A run's state, by name: enough for any worker to rebuild it."""

    job_id: str
    revision: int
    epoch: int


class Order(NamedTuple):
    """One slice of training."""

    start: Place
    until: int
    seconds: float
    views: tuple[View, ...]
    frame_due: bool
    checkpoint_due: bool
    halts: bool  # the run rests at `until`, so a frame and a checkpoint are due there


@dataclass
class Report:
    """What a slice gave."""

    history: History
    status: str
    training_seconds: float
    frames: dict[View, bytes] = field(default_factory=dict)
    frame_seconds: float = 0.0
    checkpoints: dict[int, bytes] = field(default_factory=dict)
    documents: dict[str, bytes] = field(default_factory=dict)
    notice: str | None = None


class Answer(NamedTuple):
    """What a function of a run gave."""

    value: Any
    recomputed: bool
    notice: str | None
