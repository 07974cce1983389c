"""x86 processors can take a hundred times longer over numbers below 1e-38. Count them as zero."""

import platform
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from descentlab.engine.simd.compiler import inlined, primitive
from descentlab.engine.simd.vector import INT32

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
FLUSH_TO_ZERO = 0x8040  # the FTZ and DAZ bits of the MXCSR register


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
    """Returns the thread's former mode, for `restore_mode`."""
    former = _mode()
    restore_mode(former | FLUSH_TO_ZERO)
    return former
