"""A run's scores, epoch by epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from descentlab.data.samples import Array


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

    def _column(self, name: str) -> Array:
        return self.columns[name] if name in self.columns else np.full(len(self), np.nan)

    def between(self, first: int, last: int | None = None) -> Self:
        start = self.epochs.searchsorted(first)
        stop = None if last is None else self.epochs.searchsorted(last, "right")
        return self.from_arrays({name: a[start:stop] for name, a in self.to_arrays().items()})

    def to_arrays(self) -> dict[str, Array]:
        return {"epochs": self.epochs, **self.columns}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["epochs"], {name: arrays[name] for name in arrays if name != "epochs"})
