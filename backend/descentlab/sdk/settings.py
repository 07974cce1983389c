"""Settings as Python callers write them, laid over a spec, and a custom network's share of them."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from descentlab.spec.base import Spec, members
from descentlab.spec.data import Data
from descentlab.spec.job import JobSpec, parse_job
from descentlab.spec.model import Model
from descentlab.spec.refusal import NoSuchSetting, Refusal
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Training
from descentlab.wire import Json

DEFAULT_WIDTH = 16
_DEEPEST = 32
_TOP = {name for spec in members(JobSpec) for name in spec.model_fields}
_DATA = {name for spec in members(Data) for name in spec.model_fields}
_SECTIONS = {
    # `x` and `y` are arguments of their own.
    "data": (_DATA - {"x", "y"}) | {"path", "reading"},
    "model": set(Model.model_fields),
    "training": set(Training.model_fields),
}
_PATHS = {
    **{name: f"{section}.{name}" for section, names in _SECTIONS.items() for name in names},
    **{name: name for name in _TOP},
}
# What PyTorch and scikit-learn call them. They are only suggested, as their meanings can differ.
_ELSEWHERE = {
    "lr": "learning_rate",
    "loss": "cost",
    "weight_decay": "l2",
    "alpha": "l2",
    "max_iter": "epochs",
    "solver": "optimizer",
    "layers": "hidden",
    "hidden_layer_sizes": "hidden",
    "random_state": "seed",
    "test_size": "test_fraction",
    "n_jobs": "workers",
}
_ITS_OWN = "A custom network brings its own layers, starting weights and dropout. Leave this out."


def plain(value: Any, depth: int = 0) -> Any:
    """As JSON has it: arrays, ranges and tuples become lists, and paths text."""
    if depth > _DEEPEST:
        raise Refusal("The settings are nested too deeply to be a spec.")
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [inner if type(inner) is float else plain(inner, depth + 1) for inner in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def merged(spec: Mapping[str, Any], settings: Mapping[str, Any]) -> Json:
    """A section's settings join the spec's own. Each may also be given by its name or its path."""
    result: Json = plain(spec)
    given: Json = {}
    for name, value in plain(settings).items():
        if name == "kind" and value != result.get("kind", "train"):
            raise Refusal("The function or the spec sets the kind. Leave it out.", "kind")
        if name == "data" and isinstance(value, str):
            value = {"source": value}
        if name in _SECTIONS and isinstance(value, dict):
            paths = {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            paths = {_PATHS.get(name, name): value}
        for path in paths.keys() & given.keys():
            raise Refusal("This setting is given twice. Keep one.", path)
        given |= paths
    for path, value in given.items():
        _set(result, path, value)
    return result


def _set(spec: Json, path: str, value: Any) -> None:
    # An axis's name has dots of its own.
    *outer, last = path.split(".", 1 if path.startswith("axes.") else -1)
    for key in outer:
        spec = spec.setdefault(key, {})
        if not isinstance(spec, dict):
            raise Refusal(f"Give `{key}` as a whole, or as an object of settings.", path)
    spec[last] = value


def parsed(settings: Json) -> JobSpec:
    """`parse_job`, with a guess at what a setting that does not exist was meant to be."""
    try:
        return parse_job(settings)
    except NoSuchSetting as refusal:
        name = (refusal.field or "").rpartition(".")[2]
        if name in ("width", "widths"):
            example = _width_example(_spec_class(settings))
            raise Refusal(f"There is no such setting. Write {example}.", refusal.field) from None
        close = _ELSEWHERE.get(name) or next(iter(get_close_matches(name, _PATHS, 1, 0.7)), name)
        meant = _PATHS.get(close, close)
        if meant in (refusal.field, name) and (name not in _TOP or name == refusal.field):
            raise
        raise Refusal(f"There is no such setting. Did you mean {meant}?", refusal.field) from None


def _spec_class(settings: Json) -> type[Spec]:
    """Parsing refuses a kind that does not exist, so here it passes for the default."""
    kind = settings.get("kind")
    return next((s for s in members(JobSpec) if s.model_fields["kind"].default == kind), TrainSpec)


def _width_example(spec: type[Spec]) -> str:
    if "widths" in spec.model_fields:
        return "widths=[8, 32]"
    return 'axes={"width": [8, 32]}' if "axes" in spec.model_fields else "hidden=[8, 8]"


def with_stand_in_model(settings: Json) -> Json:
    """The spec's model becomes one layer, whose size carries the width to each run.

    Settings that the module would ignore are refused, so that a result's spec never misleads.
    """
    settings, fields = dict(settings), _spec_class(settings).model_fields
    settings.pop("custom_network", None)
    model, training, axes = (_section(settings, name) for name in ("model", "training", "axes"))
    defaults = dict(fields["model"].default)
    hidden = model.pop("hidden", [DEFAULT_WIDTH])
    changes = [change for change in settings.get("changes") or () if isinstance(change, dict)]
    ignored = {
        **{f"model.{name}": value != defaults.get(name) for name, value in model.items()},
        **{f"axes.{path}": True for path in axes if path.startswith(("model", "training.dropout"))},
        "model.hidden": not (isinstance(hidden, list) and [*map(type, hidden)] == [int]),
        "training.dropout": training.get("dropout"),
        "initial_weights": settings.get("initial_weights"),
        "changes": any(c.get("weights") or "training.dropout" in c.get("set", ()) for c in changes),
    }
    if field := next((field for field, given in ignored.items() if given), None):
        raise Refusal(_ITS_OWN, field)
    if "infinite" in (settings.get("kernel_predictors") or ()):
        raise Refusal("A custom network has no known `infinite` limit.", "kernel_predictors")
    if "width" in settings and ("width" in axes or "widths" in fields):
        raise Refusal("The widths are already listed. Leave this one out.", "width")
    width = settings.pop("width", hidden[0])
    return settings | {"model": {"hidden": [width]}}


def _section(settings: Json, name: str) -> Json:
    section = settings.get(name, {})
    if not isinstance(section, dict):
        raise Refusal("Give these settings as a dict.", name)
    return dict(section)
