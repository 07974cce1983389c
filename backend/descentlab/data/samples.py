"""A source's rows, before any split or scaling."""

import hashlib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from descentlab.data.cells import Notation
from descentlab.spec.base import MAX_MAGNITUDE, MAX_OUTPUTS
from descentlab.spec.data import Task
from descentlab.spec.refusal import Refusal

Array = NDArray[Any]
Label = bool | int | float | str
MOST_INFERRED_CLASSES = 20
MOST_EVEN_CLASSES = 50
FEWEST_STEPS_OF_A_SCALE = 5
MOST_LISTED = 12
PARTS = ("train", "validation", "test")


@dataclass(frozen=True)
class Column:
    """An input column. One with categories becomes an input for each, one-hot."""

    name: str
    categories: list[Label] | None = None
    unit: str | None = None  # what its numbers may be written with, such as $ or kg
    gap_number: float | None = None  # a number that marks a gap, such as -999
    notation: Notation | None = None

    @property
    def input_names(self) -> list[str]:
        if self.categories is None:
            return [self.name]
        return [f"{self.name} = {category}" for category in self.categories]

    @staticmethod
    def one_hot(indices: Array, count: int) -> Array:
        """Indices into `count` categories as rows of 0 and 1. A gap stays a gap."""
        return np.where(np.isnan(indices)[:, None], np.nan, indices[:, None] == np.arange(count))


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows with their categories already one-hot.

    `x` is float64, with NaN for a gap, or bytes for pixels (255 stands for 1.0). `y` is
    rows × targets for regression, and an index into `classes` for classification.
    """

    x: Array
    y: Array
    columns: list[Column]
    targets: list[str]
    classes: list[Label] | None = None
    # Rows for training, validation and testing, in that order, where the source fixes them.
    fixed_split: tuple[int, int, int] | None = None
    # What users should know, such as columns that were left out.
    notes: tuple[str, ...] = ()
    # Every column of the user's file in order, with the targets and those that were left out.
    source_columns: tuple[str, ...] = ()
    # What the user says of the split, a number for each row.
    groups: Array | None = None  # rows with equal numbers stay together; NaN is a group of one
    times: Array | None = None
    parts: Array | None = None  # a place in `PARTS`

    @cached_property
    def digest(self) -> str:
        """A hash that names these rows in saved results."""
        digest = hashlib.sha256(repr((self.x.shape, self.classes)).encode())
        for array in (self.x, self.y, self.groups, self.times, self.parts):
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    @classmethod
    def from_arrays(cls, x: Array, y: Sequence[Any] | Array, task: Task | None = None) -> Self:
        """Rows of numbers with their labels or targets. Without `task`, it is inferred."""
        values = _target_values(y)
        columns = list(map(Column, numbered_names(x.shape[1])))
        if (task or infer_task(values)) == "regression":
            if values.dtype.kind == "U":
                raise Refusal("Regression needs numbers, but the targets hold text.", "data.y")
            targets = values.astype(np.float64).reshape(len(x), -1)
            count = targets.shape[1]
            names = ["y"] if count == 1 else numbered_names(count, "y")
            return cls(x, targets, columns, names)
        if values.size != len(x):
            raise Refusal("Give one class label for each row, not a list.", "data.y")
        classes, indices = np.unique(values.ravel(), return_inverse=True)
        return cls(x, indices, columns, ["y"], classes.tolist())


def infer_task(y: Array) -> Task:
    """Text is classes. So are a few whole numbers that repeat, and those that number classes."""
    if y.dtype.kind in "Ub":
        return "classification"
    if y.size != len(y) or (y != np.round(y)).any():
        return "regression"
    distinct, counts = np.unique(y, return_counts=True)
    repeats = 2 * len(distinct) <= len(y)
    if len(distinct) < FEWEST_STEPS_OF_A_SCALE:
        return "classification" if repeats or set(distinct) <= {0, 1} else "regression"
    # Class numbers start at 0 or 1, and skip few. Marks from 3 to 8 are a quantity, as are cubes.
    span = float(distinct[-1]) - float(distinct[0]) + 1
    are_numbered = repeats and distinct[0] <= 1 and len(distinct) >= 0.8 * span
    # Counts thin out towards their largest, and measurements towards both ends.
    ends = len(distinct) // 4
    low, high = counts[:ends].mean() / counts.mean(), counts[-ends:].mean() / counts.mean()
    if len(distinct) <= MOST_INFERRED_CLASSES:
        are_even = high > 0.2 or len(distinct) <= 6 or distinct[0] != 0
    else:
        are_balanced = counts.min() >= 0.9 * counts.max() and len(distinct) <= MAX_OUTPUTS
        is_level = len(distinct) <= MOST_EVEN_CLASSES and min(low, high) > 0.55
        are_even = counts.mean() >= 3 and ((distinct[0] == 0 and is_level) or are_balanced)
    return "classification" if are_numbered and are_even else "regression"


def numbered_names(count: int, letter: str = "x") -> list[str]:
    """What the columns of an array are called."""
    return [f"{letter}{index + 1}" for index in range(count)]


def as_label(number: float) -> Label:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def is_gap(cell: Any) -> bool:
    """None, NaN, and pandas's NA and NaT."""
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def loose_spelling(word: str) -> str:
    """Equal for 'Male', 'male.' and ' male'."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).rstrip(".")


def listed(values: Sequence[Any], show: Callable[[Any], str] = repr) -> str:
    """The first few values, for a message."""
    more = f" and {len(values) - MOST_LISTED:,} more" if len(values) > MOST_LISTED else ""
    return ", ".join(map(show, values[:MOST_LISTED])) + more


def _target_values(y: Sequence[Any] | Array) -> Array:
    try:
        values = np.asarray(y.tolist() if isinstance(y, np.ndarray) and y.dtype == object else y)
    except ValueError:
        raise Refusal("Every row needs the same number of targets.", "data.y") from None
    if values.dtype.kind not in "biufU" or values.ndim > 2:
        raise Refusal("Each target must be a number or a label, with none missing.", "data.y")
    if values.dtype.kind == "f" and not (np.abs(values) <= np.float64(MAX_MAGNITUDE)).all():
        raise Refusal(f"Targets must be finite and within ±{MAX_MAGNITUDE:g}.", "data.y")
    if values.ndim == 2 and values.shape[1] > MAX_OUTPUTS:
        raise Refusal(f"A row takes at most {MAX_OUTPUTS:,} targets.", "data.y")
    return values
