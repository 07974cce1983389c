"""Rows of data as the kernels take them, and the copy of a block into the network."""

from typing import Any

import numpy as np

from descentlab.engine.architecture import ALIGNMENT, Architecture, Array
from descentlab.engine.layers import Net, targets_of, values_of
from descentlab.engine.simd.compiler import compiled, inlined
from descentlab.engine.simd.matrix import (
    Matrix,
    byte_pointer,
    index_pointer,
    lanes,
    load,
    load_some,
    offset,
    pointer_like,
    prefetch,
    store,
)
from descentlab.engine.simd.vector import filled, lane_numbers, where

# Arrays go by address, so that bytes, floats and read-only files all share one compiled kernel.
RECORD = np.dtype([(name, np.int64) for name in ("count", "x", "y", "pixels", "labels", "order")])


class Examples:
    """`x` is floats, or bytes that stand for 0 to 1. `y` is class indices, or rows × outputs."""

    def __init__(self, architecture: Architecture, x: Array, y: Array | None = None) -> None:
        pixels = x.dtype == np.uint8
        labels = y is not None and y.ndim == 1 and architecture.outputs > 1
        # The kernels check no bounds.
        if x.ndim != 2 or x.shape[1] != architecture.inputs:
            raise ValueError(f"Expected rows × {architecture.inputs} inputs, not {x.shape}.")
        if y is not None and y.size != len(x) * (1 if labels else architecture.outputs):
            raise ValueError(f"Targets of shape {y.shape} do not suit {len(x)} rows.")
        with np.errstate(over="ignore"):
            self.x = np.ascontiguousarray(x, np.uint8 if pixels else architecture.dtype)
            self.y = None if y is None else np.ascontiguousarray(y, architecture.dtype)
        y_address = 0 if self.y is None else self.y.ctypes.data
        self.order = np.empty(len(x), np.int64)  # room for an epoch's shuffle
        fields = (len(x), self.x.ctypes.data, y_address, pixels, labels, self.order.ctypes.data)
        self.record = np.array([fields], RECORD)


@inlined
def _copy_row(out: Matrix, row: int, source: Any, scale: float) -> None:
    for column in range(0, out.columns, lanes(out)):
        values = load_some(out, offset(source, column), out.columns - column)
        store(out, row, column, values * scale)


@compiled
def fetch(net: Net, examples: Any, first: int, shuffled: bool) -> None:
    """Copy the rows from place `first` on into the input layer, and their targets beside it."""
    x, y = values_of(net, 0).z, targets_of(net)
    numbers, pixels = pointer_like(x.data, examples.x), byte_pointer(examples.x)
    targets, order = pointer_like(y.data, examples.y), index_pointer(examples.order)
    has_pixels, has_labels, has_targets = examples.pixels, examples.labels, examples.y != 0
    for row in range(net.rows):
        source = order[first + row] if shuffled else first + row
        if has_pixels:
            _copy_row(x, row, offset(pixels, source * x.columns), 1 / 255)
            if shuffled:  # images are too many for the cache, so send for the next block's now
                coming = order[min(first + row + net.rows, examples.count - 1)] * x.columns
                for line in range(0, x.columns + ALIGNMENT, ALIGNMENT):
                    prefetch(offset(pixels, coming + line))
        else:
            _copy_row(x, row, offset(numbers, source * x.columns), 1.0)
        if has_labels:
            one = filled(load(y, row, 0), 1)
            for column in range(0, y.columns, lanes(y)):
                is_class = lane_numbers(one) + column == targets[source]
                store(y, row, column, where(is_class, one, 0))
        elif has_targets:
            _copy_row(y, row, offset(targets, source * y.columns), 1.0)
