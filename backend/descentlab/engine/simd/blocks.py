"""Element-by-element work on whole matrices."""

from descentlab.engine.simd.compiler import inlined
from descentlab.engine.simd.matrix import Matrix, in_one_row, lanes, load, store
from descentlab.engine.simd.vector import filled, fma


@inlined
def multiply(out: Matrix, factor: Matrix) -> None:
    """out ⊙= factor"""
    out, factor = in_one_row(out), in_one_row(factor)
    for column in range(0, out.columns, lanes(out)):
        store(out, 0, column, load(out, 0, column) * load(factor, 0, column))


@inlined
def sum_rows(out: Matrix, terms: Matrix, factor: Matrix | None, scale: float, keep: float) -> None:
    """out = scale · Σ over the rows of terms (⊙ factor) + keep · out"""
    for column in range(0, terms.columns, lanes(terms)):
        sums = filled(load(terms, 0, column), 0)
        for row in range(terms.rows):
            if factor is None:
                sums += load(terms, row, column)
            else:
                sums = fma(load(terms, row, column), load(factor, row, column), sums)
        kept = load(out, 0, column) * keep if keep != 0 else filled(sums, 0)
        store(out, 0, column, fma(sums, scale, kept))
