"""Matrix products, where nearly all of training's time goes.

There is a dense method and a sparse one. The three products at the end pick a method by shape.
`spare` points at a vector's room for the helpers' board, and then room for a transposed copy.
"""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba.core import types

from descentlab.engine.simd.compiler import compiled, expanded, inlined, kernel, primitive
from descentlab.engine.simd.matrix import (
    Array,
    Matrix,
    at,
    copy_transposed,
    lanes,
    load,
    load_like,
    loader,
    offset,
    prefetch,
    start_of,
    store,
    transposed,
)
from descentlab.engine.simd.threads import OPEN, do_pieces, read, share
from descentlab.engine.simd.vector import (
    INT64,
    Vector,
    filled,
    flush_denormals,
    fma,
    lane_numbers,
    restore_mode,
    total,
    where,
)

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
# There are registers for six rows of four vectors with AVX-512, and of one vector without.
WIDEST_TILE = 4 if "+avx512f" in _FEATURES else 1
TILE_ROWS = 6
DENSE_DEPTH = 1024  # so many rows of the right factor's panel stay in the second-level cache
PANEL_VECTORS = 8 if WIDEST_TILE > 1 else 4
# So many rows of the right factor's panel stay in the first-level cache, and fit a word of flags.
SPARSE_DEPTH = 48
MOST_SPARSE_DENSITY = 0.7


class Target(NamedTuple):
    """Where a product goes: out = scale · product + keep · base. `base` may be `out`."""

    out: Matrix
    scale: Any
    base: Matrix
    keep: Any


@inlined
def _finish(target: Target, row: int, column: int, sums: Vector) -> None:
    if target.keep == 0:
        store(target.out, row, column, sums * target.scale)
    else:
        kept = load_like(sums, target.base, row, column) * target.keep
        store(target.out, row, column, fma(sums, target.scale, kept))


@inlined
def _added_to(target: Target) -> Target:
    """The target for the rest of a sum whose first part is finished."""
    return Target(target.out, target.scale, target.out, 1.0)


def _panel_of(vectors: int) -> Callable[[Target, Matrix, Matrix, int], None]:
    """Compile the dense product for a panel of columns that is so many vectors wide.

    It works out a tile of the result at a time, with the tile's sums held in registers.
    """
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
            _finish(target, row, column, s0)
            _finish(target, row + 1, column, s1)
            _finish(target, row + 2, column, s2)
            if row + 3 <= last:
                _finish(target, r3, column, s3)
            if row + 4 <= last:
                _finish(target, r4, column, s4)
            if row + 5 <= last:
                _finish(target, r5, column, s5)
            row += TILE_ROWS
        while row <= last:
            sums = zero
            for k in range(a.columns):
                sums = fma(at(a, row, k), load_wide(b, k, column), sums)
            _finish(target, row, column, sums)
            row += 1

    return panel


_narrow_panel, _panel_2, _panel_4 = map(_panel_of, (1, 2, 4))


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
            _narrow_panel(target, a, b, column)
        column += vectors * lanes(b)


@expanded
def _dense_product(target: Target, a: Matrix, b: Matrix, column: int, end: int) -> None:
    """The result's columns from `column` up to `end`."""
    for first in range(0, a.columns, DENSE_DEPTH):
        depth = min(DENSE_DEPTH, a.columns - first)
        left = Matrix(
            offset(a.data, first * a.column_step), a.rows, depth, a.row_step, a.column_step
        )
        right = Matrix(offset(b.data, first * b.row_step), depth, b.columns, b.row_step, 1)
        _panels(target, left, right, column, end)
        target = _added_to(target)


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
    """A bit for each of up to `SPARSE_DEPTH` columns from `first`."""
    flags = 0
    for step in range(0, SPARSE_DEPTH, lanes(a)):
        if first + step < a.columns:
            flags |= _lane_flags(load(a, row, first + step)) << step
            prefetch(offset(a.data, (row + 3) * a.row_step + first + step))
    return flags & ((1 << min(SPARSE_DEPTH, a.columns - first)) - 1)


@compiled
def _density(a: Matrix) -> float:
    """The share of numbers that are not zero, judged from a few rows."""
    rows, nonzero = min(a.rows, 4), 0
    for row in range(rows):
        for first in range(0, a.columns, SPARSE_DEPTH):
            nonzero += _count_flags(_nonzero_flags(a, row * (a.rows // rows), first))
    return nonzero / (rows * a.columns)


@compiled
def _sparse_panel(target: Target, a: Matrix, b: Matrix, column: int) -> None:
    """`PANEL_VECTORS` of the result's columns. The rows of `a` must be contiguous.

    It skips the exact zeros of `a`: ReLU, dropout and blank pixels.
    """
    zero = filled(_load_panel(b, 0, column), 0)
    for first in range(0, a.columns, SPARSE_DEPTH):
        coming = _nonzero_flags(a, 0, first)
        for row in range(a.rows):
            # Read a row ahead, so that the loop below never waits for its flags.
            sums, flags, coming = zero, coming, _nonzero_flags(a, min(row + 1, a.rows - 1), first)
            while flags:
                k = first + _first_flag(flags)
                sums = fma(at(a, row, k), _load_panel(b, k, column), sums)
                flags &= flags - 1
            _finish(target, row, column, sums)
        target = _added_to(target)


class Product(NamedTuple):
    target: Target
    a: Matrix
    b: Matrix
    sparse: bool


@compiled
def _columns(task: Product, piece: int) -> None:
    """One piece of a product: a panel of the result's columns."""
    target, a, b, sparse = task
    width = PANEL_VECTORS * lanes(b)
    column = piece * width
    if sparse and column + width - lanes(b) < b.columns:
        _sparse_panel(target, a, b, column)
    else:
        _dense_product(target, a, b, column, min(column + width, b.columns))


@expanded
def _multiply(target: Target, a: Matrix, b: Matrix, sparse: bool, spare: Any) -> None:
    task, width = Product(target, a, b, sparse), PANEL_VECTORS * lanes(b)
    pieces = (b.columns + width - 1) // width
    if b.columns <= lanes(b):
        _narrow_panel(target, a, b, 0)  # the smallest networks would notice any more calls
    elif pieces > 1 and read(spare, OPEN):
        share(_columns, spare, task, pieces)
    else:
        for piece in range(pieces):
            _columns(task, piece)


@kernel
def help_with_products(spare: Array) -> None:
    """What a helper thread does until the board closes."""
    mode = flush_denormals()
    board = start_of(spare)
    nothing = Matrix(board, 0, 0, 0, 0)
    like = Product(Target(nothing, 0.0, nothing, 0.0), nothing, nothing, False)
    while read(board, OPEN):
        do_pieces(_columns, board, like)
    restore_mode(mode)


@inlined
def _is_wide(a: Matrix, b: Matrix) -> bool:
    return a.columns >= SPARSE_DEPTH and b.columns > (PANEL_VECTORS - 1) * lanes(b)


@inlined
def _turned(matrix: Matrix, spare: Any) -> Matrix:
    """A transposed copy."""
    step = (matrix.rows + lanes(matrix) - 1) // lanes(matrix) * lanes(matrix)
    step += lanes(matrix) * (step % (16 * lanes(matrix)) == 0)  # spreads it over the cache's sets
    copy = Matrix(offset(spare, lanes(matrix)), matrix.columns, matrix.rows, step, 1)
    copy_transposed(copy, matrix)
    return copy


@inlined
def _dot(a: Matrix, row: int, b: Matrix, other_row: int) -> Vector:
    """Two rows' products, still to be summed across the lanes."""
    sums = filled(load(a, row, 0), 0)
    for k in range(0, a.columns, lanes(a)):
        sums = fma(load(a, row, k), load(b, other_row, k), sums)
    return sums


@inlined
def _finish_lone(target: Target, row: int, value: Any) -> None:
    numbers = lane_numbers(load(target.out, row, 0))
    _finish(target, row, 0, where(numbers == 0, filled(numbers, value), 0))


@expanded
def product(target: Target, a: Matrix, b: Matrix, spare: Any) -> None:
    """a b"""
    if b.columns == 1 and a.columns >= lanes(a) and a.rows > 16:
        # A lone column would fill one lane of each vector, so run along it instead.
        column = _turned(b, spare)
        for row in range(a.rows):
            _finish_lone(target, row, total(_dot(a, row, column, 0)))
    else:
        _multiply(target, a, b, _is_wide(a, b) and _density(a) < MOST_SPARSE_DENSITY, spare)


@expanded
def transpose_times(target: Target, a: Matrix, b: Matrix, spare: Any) -> None:
    """aᵀ b"""
    if b.columns == 1 and a.rows > 4:
        # Likewise: work out bᵀ a, which is one long row.
        sums = Matrix(offset(spare, lanes(a)), 1, a.columns, 0, 1)
        _multiply(Target(sums, 1.0, sums, 0.0), transposed(b), a, False, spare)
        for row in range(a.columns):
            _finish_lone(target, row, at(sums, 0, row))
    else:
        sparse = _is_wide(transposed(a), b) and _density(a) < MOST_SPARSE_DENSITY
        _multiply(target, _turned(a, spare) if sparse else transposed(a), b, sparse, spare)


@expanded
def times_transpose(out: Matrix, scale: float, a: Matrix, b: Matrix, spare: Any) -> None:
    """out = scale · a bᵀ"""
    if a.rows <= 2 and a.columns > lanes(a):
        # For so few rows, turning b round would cost more than the product.
        for row in range(a.rows):
            for column in range(b.rows):
                out.data[row * out.row_step + column] = total(_dot(a, row, b, column) * scale)
    else:
        turned = _turned(b, spare)
        sparse = _is_wide(a, turned) and _density(a) < MOST_SPARSE_DENSITY
        _multiply(Target(out, scale, out, 0.0), a, turned, sparse, spare)
