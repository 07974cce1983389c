"""From a data spec to rows that are ready for training: load, split, scale, corrupt, subset."""

from dataclasses import dataclass
from enum import IntEnum
from typing import assert_never

import numpy as np

from descentlab.data.builtin_sources import auto_mpg, generate
from descentlab.data.encoding import Encoding
from descentlab.data.library import Library
from descentlab.data.samples import PARTS, Array, Samples
from descentlab.data.scaling import fit_encoding
from descentlab.data.split import split
from descentlab.spec.base import MAX_INPUTS, MAX_OUTPUTS
from descentlab.spec.data import (
    AutoMpgData,
    Data,
    GeneratedData,
    MnistData,
    PointsData,
    Split,
    TableData,
)
from descentlab.spec.refusal import Refusal


class _Draw(IntEnum):
    """Each purpose has its own random stream, so changing one setting disturbs no other."""

    POINTS = 1
    SPLIT = 2
    NOISE = 3


@dataclass(frozen=True, eq=False)
class Rows:
    """One part of the split, in the network's units."""

    x: Array  # float64, or bytes for pixels
    y: Array  # class indices, or rows × targets; with any label noise
    index: Array  # each row's place in the source's `Samples`

    def __len__(self) -> int:
        return len(self.index)

    def at(self, places: Array | slice) -> "Rows":
        return Rows(self.x[places], self.y[places], self.index[places])


@dataclass(frozen=True, eq=False)
class Prepared:
    samples: Samples
    encoding: Encoding
    train: Rows
    validation: Rows
    test: Rows

    @property
    def parts(self) -> dict[str, Rows]:
        """The parts that have rows, by name."""
        return {name: rows for name in PARTS if len(rows := getattr(self, name))}

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in PARTS}


def evenly(count: int, most: int) -> slice:
    """Every kth of `count` rows, so that at most `most` are left."""
    return slice(None, None, -(-count // most))


def load(data: Data, seed: int, library: Library) -> Samples:
    match data:
        case GeneratedData():
            return generate(data, _stream(data, seed, _Draw.POINTS))
        case PointsData():
            return Samples.from_arrays(np.array(data.x, np.float64), data.y, data.task)
        case AutoMpgData():
            return auto_mpg()
        case MnistData() | TableData():
            return library.samples(data)
        case _:
            assert_never(data)


def prepare(data: Data, seed: int, library: Library, encoding: Encoding | None = None) -> Prepared:
    """Without an `encoding`, one is fitted to the training rows."""
    samples = load(data, seed, library)
    _check(samples)
    shuffled, validation, test = split(samples, data, _stream(data, seed, _Draw.SPLIT))
    pool = np.sort(shuffled)
    if encoding is None:
        held_out = _take(samples.x, validation)
        encoding = fit_encoding(samples, _take(samples.x, pool), samples.y[pool], held_out, data)
    y = encoding.y_scaling.apply(samples.y) if encoding.y_scaling else samples.y.copy()
    # Scaling and noise come before the subset, so that errors keep one unit along a sweep.
    _corrupt(y, pool, data.label_noise, samples, _stream(data, seed, _Draw.NOISE))
    if (data.train_size or 0) > len(pool):
        raise Refusal(
            f"There are only {len(pool):,} training rows. Ask for at most that many.",
            "data.train_size",
        )

    def rows(index: Array) -> Rows:
        return Rows(encoding.inputs(_take(samples.x, index)), y[index], index)

    train = np.sort(shuffled[: data.train_size])
    return Prepared(samples, encoding, rows(train), rows(validation), rows(test))


def _stream(data: Split, seed: int, purpose: _Draw) -> np.random.Generator:
    return np.random.default_rng([seed if data.seed is None else data.seed, purpose])


def _check(samples: Samples) -> None:
    if samples.x.shape[1] > MAX_INPUTS:
        raise Refusal(f"The data has more than {MAX_INPUTS:,} inputs. Leave some out.", "data")
    if samples.classes is None:
        return
    if len(samples.classes) < 2:
        raise Refusal(
            f"Every row has the class {samples.classes[0]!r}, and classification needs at least "
            "two classes. Add rows of another class.",
            "data",
        )
    if len(samples.classes) > MAX_OUTPUTS:
        raise Refusal(
            f"The target has {len(samples.classes):,} classes, and the limit is {MAX_OUTPUTS:,}. "
            "If it is a quantity, set the task to regression.",
            "data",
        )


def _take(x: Array, index: Array) -> Array:
    """Rows by sorted index. A run of neighbours is a view, which keeps MNIST memory-mapped."""
    if len(index) and index[-1] - index[0] + 1 == len(index):
        return np.asarray(x[index[0] : index[-1] + 1])
    return np.asarray(x[index])


def _corrupt(
    y: Array, train: Array, share: float, samples: Samples, rng: np.random.Generator
) -> None:
    if share == 0:
        return
    chosen = rng.permutation(train)[: round(share * len(train))]
    if samples.classes is None:
        y[chosen] += rng.standard_normal(y[chosen].shape)
    else:
        count = len(samples.classes)
        y[chosen] = (y[chosen] + rng.integers(1, count, len(chosen))) % count
