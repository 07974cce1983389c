"""A vector of numbers as one value in compiled code.

Arithmetic works lane by lane, and a plain number takes on the vector's precision, so one
formula serves float32 and float64. A vector is 64 bytes on every processor: LLVM splits it
where the registers are narrower, and the results are the same.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin
from numba.extending import models, register_model

from descentlab.engine.simd.compiler import declare, inlined, primitive

Vector = Any
VECTOR_BYTES = 64
INT32, INT64 = ir.IntType(32), ir.IntType(64)
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
FLUSH_TO_ZERO = 0x8040  # the FTZ and DAZ bits of the MXCSR register


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")


def _model(manager: Any, vector: VectorType) -> Any:
    lane = manager.lookup(vector.dtype).get_value_type()
    return models.PrimitiveModel(manager, vector, ir.VectorType(lane, vector.lanes))


register_model(VectorType)(_model)


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def spread(builder: Any, scalar: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, INT32(0))
    return shuffle(builder, single, single, [0] * lanes)


def call_llvm(builder: Any, name: str, *values: Any, returns: Any = None) -> Any:
    """Call an LLVM intrinsic that is overloaded on its result's vector type."""
    returns = returns or values[0].type
    overload = f"llvm.{name}.v{returns.count}{returns.element.intrinsic_name}"
    function_type = ir.FunctionType(returns, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, function_type, overload)
    return builder.call(function, values)


def _leading(*arguments: Any) -> VectorType | None:
    vectors = (each for each in arguments if isinstance(each, VectorType))
    return next((vector for vector in vectors if vector.dtype != types.boolean), None)


def _mask(*arguments: Any) -> VectorType | None:
    vector = _leading(*arguments)
    return vector and VectorType(types.boolean, vector.lanes)


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, call: Any, *values: Any) -> Any:
        vector: Any = _leading(*call.args)
        vectors = [
            value
            if isinstance(kind, VectorType)
            else spread(builder, context.cast(builder, value, kind, vector.dtype), vector.lanes)
            for value, kind in zip(values, call.args, strict=True)
        ]
        return emit(builder, *vectors)

    return lower


def lanewise(emit: Callable[..., Any]) -> Any:
    """Make `emit(builder, *vectors)` callable on any mix of vectors and numbers."""
    return primitive(_leading)(_on_vectors(emit))


def _define(operation: Any, emit: Callable[..., Any], result: Any = _leading) -> None:
    declare(operation, result)
    lower = _on_vectors(emit)
    pairs = [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]
    for kinds in [(VectorType,), *pairs]:
        lower_builtin(operation, *kinds)(
            lambda context, builder, call, values: lower(context, builder, call, *values)
        )


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.neg, ir.IRBuilder.fneg)
_define(abs, lambda builder, x: call_llvm(builder, "fabs", x))
_define(operator.lt, _comparison("<"), _mask)
_define(operator.le, _comparison("<="), _mask)
_define(operator.gt, _comparison(">"), _mask)
_define(operator.eq, _comparison("=="), _mask)

fma = lanewise(lambda builder, a, b, c: call_llvm(builder, "fmuladd", a, b, c))  # a·b + c
sqrt = lanewise(lambda builder, x: call_llvm(builder, "sqrt", x))
nearest_integer = lanewise(lambda builder, x: call_llvm(builder, "rint", x))
copysign = lanewise(lambda builder, size, sign: call_llvm(builder, "copysign", size, sign))
where = lanewise(lambda builder, mask, yes, no: builder.select(mask, yes, no))
filled = lanewise(lambda _builder, _like, value: value)
lane_numbers = lanewise(lambda _builder, like: like.type(list(map(float, range(like.type.count)))))


def is_single(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


by_precision = lanewise(
    lambda _builder, like, single, double: single if is_single(like) else double
)


def _reduction(combine: Callable[..., Any]) -> Any:
    """Fold a vector in halves, an order that is the same on every processor."""

    def emit(_context: Any, builder: Any, _call: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            low = shuffle(builder, vector, vector, list(range(half)))
            high = shuffle(builder, vector, vector, list(range(half, 2 * half)))
            vector = combine(builder, low, high)
        return builder.extract_element(vector, INT32(0))

    return primitive(lambda vector: vector.dtype)(emit)


total = _reduction(ir.IRBuilder.fadd)
largest = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _control_register(builder: Any, instruction: str, value: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, value)
    if IS_X86:
        function_type = ir.FunctionType(ir.VoidType(), [slot.type])
        name = f"llvm.x86.sse.{instruction}"
        builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), [slot])
    return builder.load(slot)


@primitive(lambda: types.int32)
def _mode(_context: Any, builder: Any, _call: Any) -> Any:
    return _control_register(builder, "stmxcsr", INT32(0))


@primitive(lambda _mode: types.int32)
def restore_mode(context: Any, builder: Any, call: Any, mode: Any) -> Any:
    mode = context.cast(builder, mode, call.args[0], types.int32)
    return _control_register(builder, "ldmxcsr", mode)


@inlined
def flush_denormals() -> Any:
    """Count numbers below 1e-38 as zero: x86 processors can take a hundred times longer over them.

    Returns the thread's former mode, for `restore_mode`.
    """
    former = _mode()
    restore_mode(former | FLUSH_TO_ZERO)
    return former
