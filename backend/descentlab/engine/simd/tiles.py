"""The dense product, a tile of the result at a time, with the tile's sums held in registers."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import binding

from descentlab.engine.simd.compiler import compiled, expanded, inlined
from descentlab.engine.simd.matrix import Matrix, at, lanes, load_like, loader, offset, store
from descentlab.engine.simd.vector import Vector, filled, fma

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
# There are registers for six rows of four vectors with AVX-512, and of one vector without.
WIDEST_TILE = 4 if "+avx512f" in _FEATURES else 1
TILE_ROWS = 6
DEPTH = 1024  # so many rows of the right factor's panel stay in the second-level cache


class Target(NamedTuple):
    """Where a product goes: out = scale · product + keep · base. `base` may be `out`."""

    out: Matrix
    scale: Any
    base: Matrix
    keep: Any


@inlined
def finish(target: Target, row: int, column: int, sums: Vector) -> None:
    if target.keep == 0:
        store(target.out, row, column, sums * target.scale)
    else:
        kept = load_like(sums, target.base, row, column) * target.keep
        store(target.out, row, column, fma(sums, target.scale, kept))


def _panel_of(vectors: int) -> Callable[[Target, Matrix, Matrix, int], None]:
    """Compile the product for a panel of columns that is so many vectors wide."""
    load_wide = loader(vectors)

    @compiled
    def panel(target: Target, a: Matrix, b: Matrix, column: int) -> None:
        zero = filled(load_wide(b, 0, column), 0)
        row, last = 0, a.rows - 1
        while row + 2 <= last:
            # A short last tile repeats the last row.
            r3, r4, r5 = min(row + 3, last), min(row + 4, last), min(row + 5, last)
            s0 = s1 = s2 = s3 = s4 = s5 = zero
            for k in range(a.columns):
                right = load_wide(b, k, column)
                s0 = fma(at(a, row, k), right, s0)
                s1 = fma(at(a, row + 1, k), right, s1)
                s2 = fma(at(a, row + 2, k), right, s2)
                s3 = fma(at(a, r3, k), right, s3)
                s4 = fma(at(a, r4, k), right, s4)
                s5 = fma(at(a, r5, k), right, s5)
            finish(target, row, column, s0)
            finish(target, row + 1, column, s1)
            finish(target, row + 2, column, s2)
            if row + 3 <= last:
                finish(target, r3, column, s3)
            if row + 4 <= last:
                finish(target, r4, column, s4)
            if row + 5 <= last:
                finish(target, r5, column, s5)
            row += TILE_ROWS
        while row <= last:
            sums = zero
            for k in range(a.columns):
                sums = fma(at(a, row, k), load_wide(b, k, column), sums)
            finish(target, row, column, sums)
            row += 1

    return panel


narrow_panel, _panel_2, _panel_4 = map(_panel_of, (1, 2, 4))


@expanded
def _panels(target: Target, a: Matrix, b: Matrix, column: int, end: int) -> None:
    while column < end:
        vectors = min((end - column + lanes(b) - 1) // lanes(b), WIDEST_TILE)
        if vectors == 4:
            _panel_4(target, a, b, column)
        elif vectors >= 2:
            vectors = 2
            _panel_2(target, a, b, column)
        else:
            narrow_panel(target, a, b, column)
        column += vectors * lanes(b)


@inlined
def added_to(target: Target) -> Target:
    """The target for the rest of a sum whose first part is finished."""
    return Target(target.out, target.scale, target.out, 1.0)


@expanded
def dense_product(target: Target, a: Matrix, b: Matrix, column: int, end: int) -> None:
    """The result's columns from `column` up to `end`."""
    for first in range(0, a.columns, DEPTH):
        depth = min(DEPTH, a.columns - first)
        left = Matrix(
            offset(a.data, first * a.column_step), a.rows, depth, a.row_step, a.column_step
        )
        right = Matrix(offset(b.data, first * b.row_step), depth, b.columns, b.row_step, 1)
        _panels(target, left, right, column, end)
        target = added_to(target)
