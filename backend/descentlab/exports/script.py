"""A trained model as one Python file that needs only NumPy.

The file is `standalone.py`, with the model filled in. In place of its imports from this package
stand the definitions that it needs, copied from their source, so it reads rows as `predict` does.
"""

import ast
import inspect
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import groupby
from pprint import pformat
from typing import Any, NamedTuple

import numpy as np

from descentlab.engine.costs import Objective
from descentlab.experiments.fitted import FittedModel
from descentlab.wire import Json

_PACKAGE = "descentlab."
_STANDALONE = "descentlab.exports.standalone"
_PLACEHOLDERS = "ENCODING: Encoding = Encoding([], [])\nMODEL: dict[str, Any] = {}"
_OUTPUTS = {Objective.QUADRATIC: "linear", Objective.SOFTMAX_CROSS_ENTROPY: "softmax"}


def script(fitted: FittedModel, result: Json) -> str:
    network = fitted.network
    activations = [*(layer.activation for layer in network.architecture.model.layers), "linear"]
    model = {
        **{name: result[name] for name in ("version", "seed", "kept_epoch")},
        "data_hash": result["data"]["hash"],
        "classes": fitted.encoding.classes,
        "output": _OUTPUTS.get(fitted.objective, "sigmoid"),
        "input_norm": _packed(network.input_norm) if network.input_norm else {},
        "layers": [
            {"activation": activation, **_packed(layer)}
            for activation, layer in zip(activations, network.layers, strict=True)
        ],
    }
    # `pformat` writes the user's names and labels as literals, so none of them can become code.
    values = (
        f"{name} = {pformat(value, width=100, compact=True, sort_dicts=False)}"
        for name, value in {"ENCODING": fitted.encoding, "MODEL": model}.items()
    )
    before, after = _template().split(_PLACEHOLDERS)
    return before + "\n".join(values) + after


def _packed(parameters: Any) -> Json:
    """A layer's arrays as text, and its scales as numbers."""
    return {
        name: (value.dtype.str, value.shape, b64encode(value.tobytes()).decode())
        if isinstance(value, np.ndarray)
        else float(value)
        for name, value in parameters._asdict().items()
        if value is not None
    }


class _Piece(NamedTuple):
    """A top-level statement, a class without its methods, a method, or an imported name."""

    module: str  # empty for an import
    text: str
    names: set[str]  # it is kept once all of these are used; an attribute starts with a dot
    uses: set[str]


@cache
def _template() -> str:
    pieces = list(_pieces(_STANDALONE, set()))
    kept: list[_Piece] = []
    more = [piece for piece in pieces if piece.module == _STANDALONE]
    while len(more) > len(kept):
        kept = more
        used = {name for piece in kept for name in piece.uses}
        more = [piece for piece in pieces if piece.module == _STANDALONE or piece.names <= used]
    imports = sorted({piece.text for piece in kept if not piece.module})
    imports.sort(key=lambda line: ("numpy" in line, line.startswith("from")))
    sections = [f'"""{import_module(_STANDALONE).__doc__}"""', "\n".join(imports)]
    for module, own in groupby((piece for piece in kept if piece.module), lambda p: p.module):
        sections.append(f"# From {module}\n\n" + "".join(piece.text for piece in own).strip())
    # What is left out takes its blank lines with it.
    return re.sub(r"(?m)^( .*)\n+(?=[\w@#])", r"\1\n\n\n", "\n\n".join(sections)) + "\n"


def _pieces(module: str, seen: set[str]) -> Iterator[_Piece]:
    """A module's pieces, after those of the modules of this package that it imports."""
    seen.add(module)
    source = inspect.getsource(import_module(module))
    docstring, *statements = ast.parse(source).body
    lines, end = source.splitlines(keepends=True), docstring.end_lineno

    def piece(names: set[str], *nodes: ast.AST, last: ast.stmt) -> _Piece:
        """Its text starts where the previous one ended, so it has the comments above it."""
        nonlocal end
        start, end = end, last.end_lineno
        return _Piece(module, "".join(lines[start:end]), names, _uses(*nodes))

    for node in statements:
        match node:
            case ast.ImportFrom(module=str(other)) if other.startswith(_PACKAGE):
                yield from () if other in seen else _pieces(other, seen)
                end = node.end_lineno
            case ast.Import() | ast.ImportFrom():
                start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    name = alias.asname or alias.name
                    yield _Piece("", f"{start}import {ast.unparse(alias)}", {name}, set())
                end = node.end_lineno
            case ast.ClassDef():
                methods = [part for part in node.body if isinstance(part, ast.FunctionDef)]
                fields = [part for part in node.body if part not in methods]
                yield piece(
                    {node.name}, *node.decorator_list, *node.bases, *fields, last=fields[-1]
                )
                for method in methods:
                    called = [] if method.name.startswith("__") else [f".{method.name}"]
                    yield piece({node.name, *called}, method, last=method)
            case ast.FunctionDef():
                yield piece({node.name}, node, last=node)
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                yield piece({name}, node, last=node)
            case _:
                yield piece(set(), node, last=node)


def _uses(*nodes: ast.AST) -> set[str]:
    return {
        part.id if isinstance(part, ast.Name) else f".{part.attr}"
        for node in nodes
        for part in ast.walk(node)
        if isinstance(part, ast.Name | ast.Attribute)
    }
