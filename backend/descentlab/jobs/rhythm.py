"""How far a run's next slice goes, and when it owes a frame or a checkpoint."""

import math
import time
from dataclasses import dataclass, field

from descentlab.jobs.orders import Report

MOST_PACED_FRAMES = 250  # a second; a faster pace skips epochs between frames
_MOST_CATCH_UP_SECONDS = 0.1
_FRAME_SECONDS = 1 / 90
_LEAST_CHECKPOINT_SECONDS = 0.008  # of training: what scrubbing may have to replay
_CHECKPOINT_BYTES_A_SECOND = 4e6  # of training: keeps saving to a few per cent of the work


@dataclass
class Rhythm:
    """It lasts from one start of a run to its next pause."""

    pace: float | None
    _began: float = field(default_factory=time.monotonic)
    _epochs: int = 0
    _next_epoch_at: float = 0.0
    _next_frame_at: float = 0.0
    _epoch_seconds: float = math.inf
    _unmeasured_seconds: float = 0.0
    _seconds_to_checkpoint: float = 0.0

    def wait(self) -> float:
        """Seconds until the pace allows the next slice."""
        return self._next_epoch_at - time.monotonic()

    def stride(self, seconds: float) -> int:
        """Whole epochs to aim for, because only a slice that ends on one gives a checkpoint."""
        fitting = max(1, int(seconds / self._epoch_seconds))
        return min(fitting, math.ceil(self.pace / MOST_PACED_FRAMES)) if self.pace else fitting

    @property
    def frame_due(self) -> bool:
        return bool(self.pace) or time.monotonic() >= self._next_frame_at

    @property
    def checkpoint_due(self) -> bool:
        return self._seconds_to_checkpoint <= 0

    def seconds_for(self, epochs: int) -> float | None:
        elapsed = time.monotonic() - self._began
        return epochs * elapsed / self._epochs if self._epochs > 1 else None

    def record(self, report: Report) -> None:
        now, epochs = time.monotonic(), len(report.history)
        self._epochs += epochs
        self._unmeasured_seconds += report.training_seconds
        self._seconds_to_checkpoint -= report.training_seconds
        if epochs:
            self._epoch_seconds, self._unmeasured_seconds = self._unmeasured_seconds / epochs, 0.0
        if self.pace:
            start = max(self._next_epoch_at or now, now - _MOST_CATCH_UP_SECONDS)
            self._next_epoch_at = start + epochs / self.pace
        if report.frames:
            # Slow frames come less often, so that they never take most of the time.
            self._next_frame_at = now + max(_FRAME_SECONDS, 2 * report.frame_seconds)
        for blob in report.checkpoints.values():
            spacing = len(blob) / _CHECKPOINT_BYTES_A_SECOND
            self._seconds_to_checkpoint = max(_LEAST_CHECKPOINT_SECONDS, spacing)
