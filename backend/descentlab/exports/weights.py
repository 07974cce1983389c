"""A dense network's parameters by name: `layers.0.weight`, `input_norm.gain` and so on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.samples import Array
from descentlab.engine.architecture import Architecture
from descentlab.engine.codes import Objective
from descentlab.experiments.resolve import objective_for, output_count
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Cost


def flattened(weights: Mapping[str, Any]) -> dict[str, Any]:
    """From the shape of the server's `weights` call, and of a spec's `initial_weights`."""
    groups = {f"layers.{index}": layer for index, layer in enumerate(weights["layers"])}
    groups["input_norm"] = weights.get("input_norm", {})
    return {f"{at}.{name}": group[name] for at, group in groups.items() for name in group}


def nested(named: Mapping[str, Array]) -> dict[str, Any]:
    """The inverse of `flattened`."""
    groups: dict[str, dict[str, Array]] = {}
    for key, array in named.items():
        at, _, name = key.rpartition(".")
        groups.setdefault(at, {})[name] = array
    input_norm = {"input_norm": groups.pop("input_norm")} if "input_norm" in groups else {}
    return {"layers": [groups[f"layers.{index}"] for index in range(len(groups))], **input_norm}


def architecture_of(spec: TrainSpec, encoding: Encoding) -> Architecture:
    inputs, outputs = len(encoding.input_names), output_count(encoding, _cost(spec))
    return Architecture.of(spec.model, inputs, outputs, spec.training.dtype)


def check_weights(named: Mapping[str, Array], spec: TrainSpec, encoding: Encoding) -> None:
    architecture = architecture_of(spec, encoding)
    sizes, shapes = architecture.sizes, dict[str, tuple[int, ...]]()
    for index, (units, normalised) in enumerate(
        zip(sizes, architecture.table["norm"], strict=True)
    ):
        at = f"layers.{index - 1}" if index else "input_norm"
        if index:
            shapes |= {f"{at}.weight": (units, sizes[index - 1]), f"{at}.bias": (units,)}
        if normalised:
            shapes |= {f"{at}.gain": (units,), f"{at}.shift": (units,)}
    if {name: array.shape for name, array in named.items()} != shapes:
        raise Refusal(
            f"The saved weights do not fit the saved model, with layers of {sizes} units."
        )
    if not all(np.isfinite(array).all() for array in named.values()):
        raise Refusal("Some of the saved weights are not finite. Save or export it again.")


def objective_of(spec: TrainSpec, encoding: Encoding) -> Objective:
    return objective_for(encoding, _cost(spec))


def _cost(spec: TrainSpec) -> Cost:
    if spec.training.cost is None:
        raise Refusal("A trained model's spec names its cost.", "training.cost")
    return spec.training.cost
