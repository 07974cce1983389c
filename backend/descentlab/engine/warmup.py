"""Where compiled kernels are kept, and how to have them ready. Importing this is cheap."""

import ast
import hashlib
import os
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs


def code_of(source: bytes) -> bytes:
    """What a module says, without its comments, its docstrings and its layout."""
    module = ast.parse(source)
    scopes: list[ast.Module | ast.ClassDef | ast.FunctionDef] = [module]
    for scope in scopes:
        if ast.get_docstring(scope, clean=False) is not None:
            del scope.body[0]
        scopes += (
            inner for inner in scope.body if isinstance(inner, ast.ClassDef | ast.FunctionDef)
        )
    return ast.dump(module, annotate_fields=False).encode()


@cache
def fingerprint() -> str:
    """Names the engine's code, its libraries and the processor: what a run's bits rest on."""
    from llvmlite import binding

    libraries = [version(name) for name in ("numba", "numpy")]
    processor = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    digest = hashlib.sha256(repr([libraries, platform.python_version(), processor]).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(code_of(source.read_bytes()))
    return digest.hexdigest()[:16]


def cache_folder() -> Path:
    """Numba misses a change in a callee's file, so each fingerprint has a folder of its own."""
    root = os.environ.get("DESCENTLAB_CACHE_DIR") or platformdirs.user_cache_dir("descentlab")
    return Path(root, "kernels", fingerprint())


def _marker() -> Path:
    # Numba also keys its cache by where the sources are installed.
    place = hashlib.sha256(os.fsencode(Path(__file__).resolve())).hexdigest()[:16]
    return cache_folder() / f"ready-{place}"


def is_compiled() -> bool:
    """Whether `warm_up` will load the kernels from disk rather than compile them."""
    return _marker().exists()


def warm_up(dtype: str = "float32") -> None:
    """Compile or load the kernels that training and evaluation need."""
    import numpy as np

    from descentlab.engine.architecture import Architecture
    from descentlab.engine.costs import Objective
    from descentlab.engine.descent import Descent
    from descentlab.engine.network import Network
    from descentlab.engine.simd.products import help_with_products
    from descentlab.spec.model import Model
    from descentlab.spec.training import Training

    network = Network(Architecture.of(Model(hidden=[]), 1, 1, dtype))
    x = y = np.zeros((1, 1))
    descent = Descent(network, Objective.QUADRATIC, Training(), 0, {"train": (x, y)})
    descent.descend(1)
    descent.score("train")
    descent.settle()
    network.trace(x)
    help_with_products(np.zeros(16, dtype))
    if dtype == "float32":
        with suppress(OSError):  # a read-only cache folder costs time, but must not stop a job
            _marker().touch()
