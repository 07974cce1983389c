"""A run's scores at one epoch: which there are, how a trainer gives them, and their stored form."""

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from descentlab.data.samples import Array
from descentlab.experiments.measures import measured, measures_of
from descentlab.experiments.setup import Setup
from descentlab.experiments.trainers import Trainer

NEVER = -1


class Scored(NamedTuple):
    epoch: int
    scores: Sequence[float]  # in the order of `Scorer.columns`


class Scorer:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._parts = setup, setup.data.parts
        self._names = ["cost", *measures_of(setup, every_epoch=True)]
        self._in_order = itemgetter(*self._names)
        self.columns = [f"{part}_{name}" for part in self._parts for name in self._names]
        self.blank = Scored(NEVER, [math.nan] * len(self.columns))

    def scores(self, trainer: Trainer) -> list[float]:
        scores: list[float] = []
        for part, rows in self._parts.items():
            found = trainer.score(part)
            if len(found) < len(self._names):
                logits = trainer.network.logits(rows.x)
                found |= measured(self._names - found.keys(), self._setup, part, logits)
            scores += self._in_order(found)
        return scores

    def save(self, rows: Sequence[Scored]) -> dict[str, Array]:
        return _by_name(self.columns, np.array([[row.epoch, *row.scores] for row in rows]))

    def load(self, saved: Mapping[str, Array]) -> list[Scored]:
        if "scored" in saved:  # as 0.1.0 stored them, with two scores a part and no names
            second = "mse" if self._setup.data.encoding.classes is None else "accuracy"
            columns = [f"{part}_{name}" for part in self._parts for name in ("cost", second)]
            saved = _by_name(columns, saved["scored"])
        unknown = np.full(len(saved["scored.epoch"]), np.nan)
        table = [saved.get(f"scored.{name}", unknown) for name in ("epoch", *self.columns)]
        return [Scored(int(epoch), scores) for epoch, *scores in np.transpose(table).tolist()]


def _by_name(columns: Sequence[str], table: Array) -> dict[str, Array]:
    return {f"scored.{name}": each for name, each in zip(["epoch", *columns], table.T, strict=True)}
