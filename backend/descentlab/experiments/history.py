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
        if not pieces:
            return cls(np.empty(0, np.int64), {})
        columns = {
            name: np.concatenate([piece.columns[name] for piece in pieces])
            for name in pieces[0].columns
        }
        return cls(np.concatenate([piece.epochs for piece in pieces]), columns)

    def to_arrays(self) -> dict[str, Array]:
        return {"epochs": self.epochs, **self.columns}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["epochs"], {name: arrays[name] for name in arrays if name != "epochs"})
