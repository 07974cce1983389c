"""Matrix products, where nearly all of training's time goes. Each picks a method by shape.

`spare` points at a vector's room for the helpers' board, and then room for a transposed copy.
"""

from typing import Any, NamedTuple

from descentlab.engine.simd.compiler import compiled, expanded, inlined
from descentlab.engine.simd.denormals import flush_denormals
from descentlab.engine.simd.matrix import (
    Matrix,
    at,
    copy_transposed,
    lanes,
    load,
    offset,
    transposed,
)
from descentlab.engine.simd.sharing import OPEN, do_pieces, read, share
from descentlab.engine.simd.sparse import DEPTH, PANEL_VECTORS, density, sparse_panel
from descentlab.engine.simd.tiles import Target, dense_product, finish, narrow_panel
from descentlab.engine.simd.vector import Vector, filled, fma, lane_numbers, total, where

MOST_SPARSE_DENSITY = 0.7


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
        sparse_panel(target, a, b, column)
    else:
        dense_product(target, a, b, column, min(column + width, b.columns))


@expanded
def _multiply(target: Target, a: Matrix, b: Matrix, sparse: bool, spare: Any) -> None:
    task, width = Product(target, a, b, sparse), PANEL_VECTORS * lanes(b)
    pieces = (b.columns + width - 1) // width
    if b.columns <= lanes(b):
        narrow_panel(target, a, b, 0)  # the smallest networks would notice any more calls
    elif pieces > 1 and read(spare, OPEN):
        share(_columns, spare, task, pieces)
    else:
        for piece in range(pieces):
            _columns(task, piece)


@expanded
def help_with_products(board: Any) -> None:
    flush_denormals()
    nothing = Matrix(board, 0, 0, 0, 0)
    like = Product(Target(nothing, 0.0, nothing, 0.0), nothing, nothing, False)
    while read(board, OPEN):
        do_pieces(_columns, board, like)


@inlined
def _is_wide(a: Matrix, b: Matrix) -> bool:
    return a.columns >= DEPTH and b.columns > (PANEL_VECTORS - 1) * lanes(b)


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
    finish(target, row, 0, where(numbers == 0, filled(numbers, value), 0))


@expanded
def product(target: Target, a: Matrix, b: Matrix, spare: Any) -> None:
    """a b"""
    if b.columns == 1 and a.columns >= lanes(a) and a.rows > 16:
        # A lone column would fill one lane of each vector, so run along it instead.
        column = _turned(b, spare)
        for row in range(a.rows):
            _finish_lone(target, row, total(_dot(a, row, column, 0)))
    else:
        _multiply(target, a, b, _is_wide(a, b) and density(a) < MOST_SPARSE_DENSITY, spare)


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
        sparse = _is_wide(transposed(a), b) and density(a) < MOST_SPARSE_DENSITY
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
        sparse = _is_wide(a, turned) and density(a) < MOST_SPARSE_DENSITY
        _multiply(Target(out, scale, out, 0.0), a, turned, sparse, spare)
