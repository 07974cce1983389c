"""Matrix products, where nearly all of training's time goes. Each picks a method by shape."""

from typing import Any

from descentlab.engine.simd.compiler import compiled, inlined
from descentlab.engine.simd.matrix import (
    Matrix,
    at,
    copy_transposed,
    lanes,
    load,
    transposed,
)
from descentlab.engine.simd.sparse import DEPTH, PANEL_VECTORS, density, sparse_panel
from descentlab.engine.simd.tiles import Target, dense_product
from descentlab.engine.simd.vector import filled, fma, total

MOST_SPARSE_DENSITY = 0.65


@inlined
def _is_wide(a: Matrix, b: Matrix) -> bool:
    return a.columns >= DEPTH and b.columns > (PANEL_VECTORS - 1) * lanes(b)


@inlined
def _turned(matrix: Matrix, spare: Any) -> Matrix:
    """A transposed copy in spare memory."""
    step = (matrix.rows + lanes(matrix) - 1) // lanes(matrix) * lanes(matrix)
    step += lanes(matrix) * (step % (16 * lanes(matrix)) == 0)  # spreads it over the cache's sets
    copy = Matrix(spare, matrix.columns, matrix.rows, step, 1)
    copy_transposed(copy, matrix)
    return copy


@compiled
def _product(target: Target, a: Matrix, b: Matrix, sparse: bool) -> None:
    column, panel = 0, PANEL_VECTORS * lanes(b)
    while sparse and column + panel - lanes(b) < b.columns:
        sparse_panel(target, a, b, column)
        column += panel
    dense_product(target, a, b, column, b.columns)


@inlined
def product(target: Target, a: Matrix, b: Matrix) -> None:
    """a b"""
    _product(target, a, b, _is_wide(a, b) and density(a) < MOST_SPARSE_DENSITY)


@inlined
def transpose_times(target: Target, a: Matrix, b: Matrix, spare: Any) -> None:
    """aᵀ b"""
    sparse = _is_wide(transposed(a), b) and density(a) < MOST_SPARSE_DENSITY
    _product(target, _turned(a, spare) if sparse else transposed(a), b, sparse)


@compiled
def times_transpose(out: Matrix, scale: float, a: Matrix, b: Matrix, spare: Any) -> None:
    """out = scale · a bᵀ"""
    if a.rows > 2 or a.columns <= lanes(a):
        product(Target(out, scale, out, 0.0), a, _turned(b, spare))
        return
    # For so few rows, turning b round would cost more than the product.
    for row in range(a.rows):
        for column in range(b.rows):
            sums = filled(load(a, row, 0), 0)
            for k in range(0, a.columns, lanes(a)):
                sums = fma(load(a, row, k), load(b, column, k), sums)
            out.data[row * out.row_step + column] = total(sums * scale)
