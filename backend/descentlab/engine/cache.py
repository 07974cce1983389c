"""Where compiled kernels are kept: in a folder named for all that a run's bits rest on."""

import ast
import hashlib
import os
import platform
import shutil
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
from llvmlite import binding

# Kernels that were compiled with the installation, as the image's are.
SHIPPED = Path(sys.prefix, "share", "descentlab", "kernels")


def cache_folder() -> Path:
    """Numba misses a change in a callee's file, so each fingerprint has a folder of its own."""
    return _root() / fingerprint()


@cache
def fingerprint() -> str:
    """Names the engine's code, its libraries and the processor."""
    setting = f"{version('numba')} {version('numpy')} {platform.python_version()} {_processor()}"
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    # Parsing is slow, so an empty file in the folder records which exact sources lead to it.
    record = f"sources-{short_hash(setting.encode(), *sources)}"
    with suppress(OSError):
        if shipped := next(SHIPPED.glob(f"*/{record}"), None):
            _copy_in(shipped.parent)
        if known := next(_root().glob(f"*/{record}"), None):
            return known.parent.name
    name = short_hash(setting.encode(), *map(_code_of, sources))
    mark(_root() / name / record)
    return name


def short_hash(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def mark(path: Path) -> None:
    with suppress(OSError):  # a read-only cache folder costs time, but must not stop a job
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def _root() -> Path:
    folder = os.environ.get("DESCENTLAB_CACHE_DIR") or platformdirs.user_cache_dir("descentlab")
    return Path(folder, "kernels")


def _processor() -> str:
    """Numba keys on the features too: a virtual machine may hide some of a processor's."""
    name = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES")
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        features = features or binding.get_host_cpu_features().flatten()
    return f"{name} {features}"


def _copy_in(shipped: Path) -> None:
    """Numba reads only a folder that it can write to. The copy appears whole or not at all."""
    folder = _root() / shipped.name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as staging:
            shutil.copytree(shipped, Path(staging, shipped.name)).rename(folder)


def _code_of(source: bytes) -> bytes:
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
