"""Settings as Python callers write them, laid over a spec."""

import os
from collections.abc import Mapping
from typing import Any

from descentlab.experiments.study import Json
from descentlab.spec.refusal import Refusal

_SECTIONS = ("data", "model", "training")
_SHORT_NAMES = {"task": "data.task", "target": "data.target"}


def plain(value: Any) -> Any:
    """As JSON has it: arrays, ranges and tuples become lists, and paths text."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [inner if type(inner) is float else plain(inner) for inner in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def merged(spec: Mapping[str, Any], settings: Mapping[str, Any]) -> Json:
    """A section's settings join the spec's own. A name may also be a dotted path."""
    result: Json = plain(spec)
    for name, value in plain(settings).items():
        if name == "kind" and value != result.get("kind", "train"):
            raise Refusal("The function or the spec sets the kind. Leave it out.", "kind")
        if name == "data" and isinstance(value, str):
            value = {"source": value}
        if name in _SECTIONS and isinstance(value, dict):
            for key, inner in value.items():
                _set(result, f"{name}.{key}", inner)
        else:
            _set(result, _SHORT_NAMES.get(name, name), value)
    return result


def _set(spec: Json, path: str, value: Any) -> None:
    # An axis's name has dots of its own.
    *outer, last = path.split(".", 1 if path.startswith("axes.") else -1)
    for key in outer:
        spec = spec.setdefault(key, {})
        if not isinstance(spec, dict):
            raise Refusal(f"Give `{key}` as a whole, or as an object of settings.", path)
    spec[last] = value
