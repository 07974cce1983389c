"""The engine's ways to compile a function.

Compiled code allocates nothing and counts no references, so a call costs what it does in C.
There is no `fastmath`: NaN must stay visible, and sums must keep their order.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from descentlab.engine.warmup import cache_folder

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
    from filelock import FileLock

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
