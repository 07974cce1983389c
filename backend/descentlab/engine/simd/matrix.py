"""Matrices: their memory, and the vectors that compiled code reads from and writes to them.

The engine pads each row with zeros to a whole number of vectors, so no loop has a ragged end.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from descentlab.engine.simd.compiler import inlined, primitive
from descentlab.engine.simd.vector import (
    INT32,
    INT64,
    VECTOR_BYTES,
    Vector,
    VectorType,
    filled,
    fma,
    lane_numbers,
    shuffle,
    spread,
    where,
)

Array = NDArray[Any]
Shape = tuple[int, ...]


def _whole_vectors(count: int, dtype: str) -> int:
    lanes = VECTOR_BYTES // np.dtype(dtype).itemsize
    return -(-count // lanes) * lanes


@lru_cache(maxsize=1024)
def stride_of(columns: int, dtype: str) -> int:
    """How far apart rows of so many columns lie."""
    stride = _whole_vectors(columns, dtype)
    # Rows a multiple of 1 KB apart would crowd into a few of the cache's sets.
    crowded = stride * np.dtype(dtype).itemsize % 1024 == 0
    return _whole_vectors(stride + 1, dtype) if crowded else stride


def padded_size(shape: Shape, dtype: str) -> int:
    """The room for an array whose last axis is padded."""
    return math.prod(shape[:-1]) * stride_of(shape[-1], dtype)


def padded_view(memory: Array, start: int, shape: Shape, dtype: str) -> Array:
    """Such an array, without its padding."""
    outer, stride = shape[:-1], stride_of(shape[-1], dtype)
    padded = memory[start : start + math.prod(outer) * stride].reshape((*outer, stride))
    return padded[..., : shape[-1]]


def padded_zeros(count: int, dtype: str) -> Array:
    """At least `count` zeros, in whole vectors that each lie in one cache line."""
    size = _whole_vectors(count, dtype) * np.dtype(dtype).itemsize
    memory = np.zeros(size + VECTOR_BYTES, np.uint8)
    start = -memory.ctypes.data % VECTOR_BYTES
    return memory[start : start + size].view(dtype)


class Matrix(NamedTuple):
    """A view of memory. The steps count elements."""

    data: Any
    rows: int
    columns: int
    row_step: int
    column_step: int


def _vector_of(matrix: Any, count: int = 1) -> VectorType:
    dtype = matrix[0].dtype
    return VectorType(dtype, count * VECTOR_BYTES * 8 // dtype.bitwidth)


def _element(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    data, _, _, row_step, column_step = cgutils.unpack_tuple(builder, matrix)
    return builder.gep(
        data, [builder.add(builder.mul(row, row_step), builder.mul(column, column_step))]
    )


def _run(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Where a vector lies. Only a matrix whose rows are contiguous has vectors."""
    start = builder.gep(_element(builder, matrix, row, INT64(0)), [column])
    return builder.bitcast(start, vector.as_pointer())


@primitive(lambda array: types.CPointer(array.dtype))
def start_of(context: Any, builder: Any, call: Any, array: Any) -> Any:
    return context.make_array(call.args[0])(context, builder, array).data


@primitive(lambda pointer, _count: pointer)
def offset(_context: Any, builder: Any, _call: Any, pointer: Any, count: Any) -> Any:
    return builder.gep(pointer, [count])


@primitive(lambda like, _address: like)
def pointer_like(_context: Any, builder: Any, _call: Any, like: Any, address: Any) -> Any:
    return builder.inttoptr(address, like.type)


def _pointer_to(dtype: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, address: Any) -> Any:
        return builder.inttoptr(address, context.get_value_type(call.return_type))

    return primitive(lambda _address: types.CPointer(dtype))(emit)


byte_pointer, index_pointer = _pointer_to(types.uint8), _pointer_to(types.int64)


@primitive(lambda _matrix: types.int64)
def lanes(_context: Any, _builder: Any, call: Any, _matrix: Any) -> Any:
    """How many of the matrix's elements make a vector."""
    return INT64(_vector_of(call.args[0]).lanes)


@primitive(lambda matrix, _row, _column: matrix[0].dtype)
def at(_context: Any, builder: Any, _call: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.load(_element(builder, matrix, row, column))


def loader(count: int) -> Any:
    """Make `load(matrix, row, column)` for `count` vectors side by side, as one."""

    def load(context: Any, builder: Any, call: Any, matrix: Any, row: Any, column: Any) -> Any:
        vector = context.get_value_type(call.return_type)
        return builder.load(_run(builder, matrix, row, column, vector), align=1)

    return primitive(lambda matrix, _row, _column: _vector_of(matrix, count))(load)


load = loader(1)


@primitive(lambda like, *_: like)
def load_like(_context: Any, builder: Any, _call: Any, like: Any, *place: Any) -> Any:
    """load_like(vector, matrix, row, column) loads as many lanes as `vector` has."""
    matrix, row, column = place
    return builder.load(_run(builder, matrix, row, column, like.type), align=1)


@primitive(lambda *_: types.none)
def store(context: Any, builder: Any, _call: Any, *arguments: Any) -> Any:
    """store(matrix, row, column, vector)"""
    matrix, row, column, vector = arguments
    builder.store(vector, _run(builder, matrix, row, column, vector.type), align=1)
    return context.get_dummy_value()


@primitive(lambda _pointer: types.none)
def prefetch(context: Any, builder: Any, _call: Any, pointer: Any) -> Any:
    """Start bringing memory into the cache. Any address is harmless."""
    values = [builder.bitcast(pointer, cgutils.voidptr_t), INT32(0), INT32(3), INT32(1)]
    function_type = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), values
    )
    return context.get_dummy_value()


@primitive(lambda like, _pointer, _count: _vector_of(like))
def load_some(context: Any, builder: Any, call: Any, _like: Any, pointer: Any, count: Any) -> Any:
    """Up to `count` numbers or bytes from memory with no padding. The other lanes are zero."""
    vector = context.get_value_type(call.return_type)
    stored = ir.VectorType(context.get_value_type(call.args[1].dtype), vector.count)
    pointer = builder.bitcast(pointer, stored.as_pointer())
    numbers = ir.VectorType(INT32, vector.count)(list(range(vector.count)))
    wanted = builder.icmp_signed(
        "<", numbers, spread(builder, builder.trunc(count, INT32), vector.count)
    )
    values = [pointer, INT32(1), wanted, stored(None)]
    masked_load = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(stored, [value.type for value in values]),
        f"llvm.masked.load.v{stored.count}{stored.element.intrinsic_name}.p0",
    )
    # Masked loads are slow on some processors, so only a row's end takes one.
    loaded = cgutils.alloca_once(builder, stored)
    with builder.if_else(builder.icmp_signed(">=", count, INT64(vector.count))) as (whole, part):
        with whole:
            builder.store(builder.load(pointer, align=1), loaded)
        with part:
            builder.store(builder.call(masked_load, values), loaded)
    value = builder.load(loaded)
    return value if stored == vector else builder.uitofp(value, vector)


@primitive(lambda *_: types.none)
def _transpose_square(context: Any, builder: Any, call: Any, *arguments: Any) -> Any:
    """Transpose one square of vectors in registers. Rows past the source's end count as zero."""
    out, source, row, column = arguments
    vector = context.get_value_type(_vector_of(call.args[0]))
    size, half = vector.count, vector.count // 2
    last = builder.sub(builder.extract_value(source, 1), INT64(1))
    square = []
    for index in (builder.add(row, INT64(step)) for step in range(size)):
        inside = builder.icmp_signed("<=", index, last)
        run = _run(builder, source, builder.select(inside, index, last), column, vector)
        square.append(builder.select(inside, builder.load(run, align=1), vector(None)))
    zipped = [lane // 2 + size * (lane % 2) for lane in range(size)]
    for _ in range(size.bit_length() - 1):
        square = [
            shuffle(builder, square[pair], square[pair + half], [lane + skip for lane in zipped])
            for pair in range(half)
            for skip in (0, half)
        ]
    for step, value in enumerate(square):
        place = _run(builder, out, builder.add(column, INT64(step)), row, vector)
        builder.store(value, place, align=1)
    return context.get_dummy_value()


@inlined
def copy_transposed(out: Matrix, source: Matrix) -> None:
    """`out` needs room for a whole number of squares."""
    for row in range(0, source.rows, lanes(source)):
        for column in range(0, source.columns, lanes(source)):
            _transpose_square(out, source, row, column)


@inlined
def transposed(matrix: Matrix) -> Matrix:
    return Matrix(matrix.data, matrix.columns, matrix.rows, matrix.column_step, matrix.row_step)


@inlined
def row_of(matrix: Matrix, row: int) -> Matrix:
    data = offset(matrix.data, row * matrix.row_step)
    return Matrix(data, 1, matrix.columns, matrix.row_step, matrix.column_step)


@inlined
def in_one_row(matrix: Matrix) -> Matrix:
    """Every element, padding included, for work that treats them all alike."""
    return Matrix(matrix.data, 1, matrix.rows * matrix.row_step, 0, 1)


@inlined
def unpadded(vector: Vector, matrix: Matrix, column: int, padding: float) -> Vector:
    """The vector for `column`, with `padding` in any lanes past the matrix's last column."""
    return where(lane_numbers(vector) < matrix.columns - column, vector, padding)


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
