"""The engine's ways to compile a function.

Compiled code allocates nothing and counts no references, so a call costs what it does in C.
There is no `fastmath`: NaN must stay visible, and sums must keep their order.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from descentlab.engine.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _internal(function: F, **options: object) -> F:
    dispatcher = numba.njit(function, no_cpython_wrapper=True, **options, **_OPTIONS)
    # Numba would otherwise compile the function anew for each constant that it is called with.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: template_for(
        tuple(map(types.unliteral, arguments)), keywords
    )
    return cast(F, dispatcher)


def compiled(function: F) -> F:
    """A function that only other compiled code calls."""
    return _internal(function)


def inlined(function: F) -> F:
    """A small compiled function that always melts into its caller."""
    return _internal(function, forceinline=True)


def expanded(function: F) -> F:
    """A thin wrapper round much code. Compiled on its own, it would compile all that again."""
    return _internal(function, inline="always")


def kernel(function: F) -> F:
    """A function that Python calls. It is cached on disk, and releases the GIL."""
    others_cache = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder())
    try:
        dispatcher = numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = others_cache
    dispatcher._cache.save_overload = partial(_save_alone, dispatcher._cache.save_overload)
    return cast(F, dispatcher)


def _save_alone(save: Callable[..., None], *arguments: Any) -> None:
    """Processes that save two precisions at the same moment could give both one file's name."""
    from filelock import FileLock  # slow to load, and needed only after compiling

    with ExitStack() as held:
        with suppress(OSError):  # Numba then keeps its cache elsewhere
            held.enter_context(FileLock(cache_folder() / "saving.lock"))
        save(*arguments)


def declare(function: Any, result: Callable[..., Any]) -> None:
    """Tell Numba the result's type for given argument types; None where they do not apply."""

    def generic(_template: Any, arguments: Any, _keywords: Any) -> Any:
        returned = result(*arguments)
        return None if returned is None else signature(returned, *arguments)

    template = type("Typing", (AbstractTemplate,), {"key": function, "generic": generic})
    infer_global(function, types.Function(template))


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(context, builder, signature, *values)`, which writes LLVM code, callable."""

    def register(emit: Callable[..., Any]) -> Any:
        declare(emit, result)
        lower_builtin(emit, types.VarArg(types.Any))(
            lambda context, builder, call, values: emit(context, builder, call, *values)
        )
        return emit

    return register


def switch(functions: Iterable[Callable[..., Any]]) -> Any:
    """Make `call(code, *arguments)`, which calls the compiled function at place `code`.

    All of them are compiled in and the choice is data, so no choice needs a recompile.
    """
    cases = list(functions)

    def signature_of(case: Any, arguments: Any) -> Any:
        return types.Dispatcher(case).get_call_type(cpu_target.typing_context, arguments, {})

    def result(_code: Any, *arguments: Any) -> Any:
        returned = (signature_of(case, arguments).return_type for case in cases)
        return cpu_target.typing_context.unify_types(*returned)

    def emit(context: Any, builder: Any, call: Any, code: Any, *values: Any) -> Any:
        returned = cgutils.alloca_once(builder, context.get_value_type(call.return_type))
        unknown, done = builder.append_basic_block(), builder.append_basic_block()
        jump = builder.switch(code, unknown)
        for place, case in enumerate(cases):
            builder.position_at_end(builder.append_basic_block())
            jump.add_case(code.type(place), builder.block)
            own = signature_of(case, call.args[1:])
            value = context.get_function(types.Dispatcher(case), own)(builder, values)
            builder.store(context.cast(builder, value, own.return_type, call.return_type), returned)
            builder.branch(done)
        builder.position_at_end(unknown)
        context.call_conv.return_user_exc(builder, ValueError, ("The engine has no such choice.",))
        builder.position_at_end(done)
        return builder.load(returned)

    return primitive(result)(emit)
