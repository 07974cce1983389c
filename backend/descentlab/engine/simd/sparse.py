"""The product that skips the exact zeros of its left factor: ReLU, dropout and blank pixels."""

from typing import Any

from llvmlite import ir
from numba.core import types

from descentlab.engine.simd.compiler import compiled, inlined, primitive
from descentlab.engine.simd.matrix import INT64, Matrix, at, lanes, load, loader, offset, prefetch
from descentlab.engine.simd.tiles import WIDEST_TILE, Target, added_to, finish
from descentlab.engine.simd.vector import filled, fma

PANEL_VECTORS = 8 if WIDEST_TILE > 1 else 4
# So many rows of the right factor's panel stay in the first-level cache, and fit a word of flags.
DEPTH = 48
_load_panel = loader(PANEL_VECTORS)


@primitive(lambda _vector: types.int64)
def _lane_flags(_context: Any, builder: Any, _call: Any, vector: Any) -> Any:
    nonzero = builder.fcmp_unordered("!=", vector, vector.type(None))
    return builder.zext(builder.bitcast(nonzero, ir.IntType(vector.type.count)), INT64)


@primitive(lambda _flags: types.int64)
def _first_flag(_context: Any, builder: Any, _call: Any, flags: Any) -> Any:
    return builder.cttz(flags, ir.IntType(1)(1))


@primitive(lambda _flags: types.int64)
def _count_flags(_context: Any, builder: Any, _call: Any, flags: Any) -> Any:
    return builder.ctpop(flags)


@inlined
def _nonzero_flags(a: Matrix, row: int, first: int) -> int:
    """A bit for each of up to `DEPTH` columns from `first`."""
    flags = 0
    for step in range(0, DEPTH, lanes(a)):
        if first + step < a.columns:
            flags |= _lane_flags(load(a, row, first + step)) << step
            prefetch(offset(a.data, (row + 3) * a.row_step + first + step))
    return flags & ((1 << min(DEPTH, a.columns - first)) - 1)


@compiled
def density(a: Matrix) -> float:
    """The share of numbers that are not zero, judged from a few rows."""
    rows, nonzero = min(a.rows, 4), 0
    for row in range(rows):
        for first in range(0, a.columns, DEPTH):
            nonzero += _count_flags(_nonzero_flags(a, row * (a.rows // rows), first))
    return nonzero / (rows * a.columns)


@compiled
def sparse_panel(target: Target, a: Matrix, b: Matrix, column: int) -> None:
    """`PANEL_VECTORS` of the result's columns. The rows of `a` must be contiguous."""
    zero = filled(_load_panel(b, 0, column), 0)
    for first in range(0, a.columns, DEPTH):
        coming = _nonzero_flags(a, 0, first)
        for row in range(a.rows):
            # Read a row ahead, so that the loop below never waits for its flags.
            sums, flags, coming = zero, coming, _nonzero_flags(a, min(row + 1, a.rows - 1), first)
            while flags:
                k = first + _first_flag(flags)
                sums = fma(at(a, row, k), _load_panel(b, k, column), sums)
                flags &= flags - 1
            finish(target, row, column, sums)
        target = added_to(target)
