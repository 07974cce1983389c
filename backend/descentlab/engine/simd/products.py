"""Matrix products, where nearly all of training's time goes."""

import os
from collections.abc import Callable

from llvmlite import binding

from descentlab.engine.simd.compiler import compiled, inlined
from descentlab.engine.simd.matrix import Matrix, at, copy_transposed, lanes, load, loader, store
from descentlab.engine.simd.vector import Vector, filled, fma, total

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
# A tile's sums must fit in the registers: six rows of four vectors, or of one without AVX-512.
WIDE_REGISTERS = "+avx512f" in _FEATURES
TILE_ROWS = 6

Product = Callable[[Matrix, Matrix, Matrix, float, Matrix, float, int], None]


def _panel_of(vectors: int) -> Product:
    """Compile the product for a panel of columns that is so many vectors wide."""
    load_wide = loader(vectors)

    @inlined
    def finish(
        out: Matrix, row: int, column: int, sums: Vector, scale: float, base: Matrix, keep: float
    ) -> None:
        if keep == 0:
            store(out, row, column, sums * scale)
        else:
            store(out, row, column, fma(sums, scale, load_wide(base, row, column) * keep))

    @compiled
    def panel(
        out: Matrix, a: Matrix, b: Matrix, scale: float, base: Matrix, keep: float, column: int
    ) -> None:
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
            finish(out, row, column, s0, scale, base, keep)
            finish(out, row + 1, column, s1, scale, base, keep)
            finish(out, row + 2, column, s2, scale, base, keep)
            if row + 3 <= last:
                finish(out, r3, column, s3, scale, base, keep)
            if row + 4 <= last:
                finish(out, r4, column, s4, scale, base, keep)
            if row + 5 <= last:
                finish(out, r5, column, s5, scale, base, keep)
            row += TILE_ROWS
        while row <= last:
            sums = zero
            for k in range(a.columns):
                sums = fma(at(a, row, k), load_wide(b, k, column), sums)
            finish(out, row, column, sums, scale, base, keep)
            row += 1

    return panel


_panel_1, _panel_2, _panel_3, _panel_4 = map(_panel_of, (1, 2, 3, 4))


@compiled
def product(out: Matrix, a: Matrix, b: Matrix, scale: float, base: Matrix, keep: float) -> None:
    """out = scale · a b + keep · base. `a` may be a transposed view, and `base` may be `out`."""
    width = lanes(b)
    column = 0
    while column < b.columns:
        vectors = min((b.columns - column + width - 1) // width, 4 if WIDE_REGISTERS else 1)
        if vectors == 1:
            _panel_1(out, a, b, scale, base, keep, column)
        elif vectors == 2:
            _panel_2(out, a, b, scale, base, keep, column)
        elif vectors == 3:
            _panel_3(out, a, b, scale, base, keep, column)
        else:
            _panel_4(out, a, b, scale, base, keep, column)
        column += vectors * width


@compiled
def product_with_transpose(out: Matrix, a: Matrix, b: Matrix, scale: float, spare: Matrix) -> None:
    """out = scale · a bᵀ. `spare` has room for bᵀ."""
    if a.rows > 2 or a.columns <= lanes(a):
        copy_transposed(spare, b)
        product(out, a, spare, scale, out, 0.0)
        return
    # For so few rows, turning b round would cost more than the product.
    for row in range(a.rows):
        for column in range(b.rows):
            sums = filled(load(a, row, 0), 0)
            for k in range(0, a.columns, lanes(a)):
                sums = fma(load(a, row, k), load(b, column, k), sums)
            out.data[row * out.row_step + column] = total(sums * scale)
