"""Fill in the defaults that depend on the data, and refuse what cannot be trained."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeVar

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.library import Library
from descentlab.data.prepare import Prepared, load, prepare
from descentlab.data.samples import PARTS, Array
from descentlab.data.tables.split_columns import with_default_columns
from descentlab.engine.architecture import Architecture
from descentlab.engine.costs import Objective
from descentlab.engine.network import named_weights
from descentlab.experiments import recipe
from descentlab.experiments.continuation import carried_over, prepare_as_before
from descentlab.spec.data import MnistData, TableData
from descentlab.spec.model import Weights
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import Experiment, TrainSpec
from descentlab.spec.training import Cost

DEFAULT_VALIDATION_FRACTION = 0.2
SpecT = TypeVar("SpecT", bound=Experiment)


@dataclass(frozen=True, eq=False)
class Setup:
    """A checked spec with every default filled, and its data."""

    spec: TrainSpec
    data: Prepared
    cost: Cost

    @property
    def inputs(self) -> int:
        return int(self.data.train.x.shape[1])

    @property
    def outputs(self) -> int:
        return output_count(self.data.encoding, self.cost)

    @property
    def objective(self) -> Objective:
        return objective_for(self.data.encoding, self.cost)

    def targets(self, y: Array) -> Array:
        """`Rows.y` as what the output layer should give: rows × outputs."""
        if self.data.encoding.classes is None:
            return y
        wanted = [1] if self.outputs == 1 else np.arange(self.outputs)
        return np.asarray(y[:, None] == wanted)


def objective_for(encoding: Encoding, cost: Cost) -> Objective:
    if cost == "quadratic" and encoding.classes is not None:
        return Objective.SIGMOID_QUADRATIC
    return Objective[cost.upper()]


def output_count(encoding: Encoding, cost: Cost) -> int:
    if encoding.classes is None:
        return len(encoding.targets)
    two_on_a_sigmoid = len(encoding.classes) == 2 and cost != "softmax_cross_entropy"
    return 1 if two_on_a_sigmoid else len(encoding.classes)


def with_split_columns(spec: SpecT, library: Library) -> SpecT:
    """Say in the spec which of a table's columns give its groups and its parts."""
    data = spec.data
    if not isinstance(data, TableData) or not (info := library.table_info(data)):
        return spec
    return spec.model_copy(update={"data": with_default_columns(data, info)})


def with_validation_rows(spec: SpecT) -> SpecT:
    """Hold out the default share for validation, unless the spec or its source settles that."""
    data = spec.data
    brings_its_own = isinstance(data, MnistData) and data.test_fraction is None
    if data.validation_fraction is not None or data.folds or brings_its_own:
        return spec
    share = min(DEFAULT_VALIDATION_FRACTION, (1 - (data.test_fraction or 0)) / 2)
    return spec.with_settings({"data.validation_fraction": share})


def resolve(spec: TrainSpec, library: Library, custom: bool = False) -> Setup:
    """With `custom`, the caller's own network stands in for the spec's model."""
    if origin := spec.initial_weights and spec.initial_weights.origin:
        spec = carried_over(spec, origin, library)
    spec = with_split_columns(spec, library)
    if not recipe.applies_to(spec):
        return resolve_with(*_prepared(spec, library))
    samples, found = load(spec.data, spec.seed, library), None
    spec = recipe.with_default_inputs(spec, samples)
    # Two groups, say, can spare none for validation. Any other fault comes up again.
    with suppress(Refusal):
        found = _prepared(recipe.with_default_stopping(spec, samples), library)
    spec, data = found or _prepared(spec, library)
    return resolve_with(recipe.with_default_training(spec, data, custom), data)


def _prepared(spec: TrainSpec, library: Library) -> tuple[TrainSpec, Prepared]:
    if spec.training.patience:
        spec = with_validation_rows(spec)
    if origin := spec.initial_weights and spec.initial_weights.origin:
        return spec, prepare_as_before(spec, origin, library)
    return spec, prepare(spec.data, spec.seed, library)


def resolve_with(spec: TrainSpec, data: Prepared) -> Setup:
    """`resolve`, for a spec whose data is already prepared."""
    cost = _cost(spec.training.cost, data.encoding)
    if spec.training.cost is None:
        spec = spec.with_settings({"training.cost": cost})
    setup = Setup(spec, data, cost)
    if spec.training.patience and not len(data.validation):
        raise Refusal(
            "Early stopping needs validation rows. Hold some out, or turn it off.",
            "data.validation_fraction",
        )
    if spec.training.class_weight and data.encoding.classes is None:
        raise Refusal(
            "This is a regression, which has no classes to weight. Leave it out, or set the task "
            "to classification.",
            "training.class_weight",
        )
    spec.model.check_size(setup.inputs, setup.outputs, "model.hidden")
    stages = accumulate(spec.changes, lambda t, change: change.applied_to(t), initial=spec.training)
    for training in stages:
        if not training.relative_rate:
            check_decay(training.learning_rate, training.l2, len(data.train))
    _check_weights(setup)
    return setup


def _cost(chosen: Cost | None, encoding: Encoding) -> Cost:
    if encoding.classes is not None:
        binary = len(encoding.classes) == 2
        return chosen or ("binary_cross_entropy" if binary else "softmax_cross_entropy")
    if chosen not in (None, "quadratic"):
        raise Refusal(
            f"{chosen} compares class probabilities, and this is a regression. Use quadratic.",
            "training.cost",
        )
    return "quadratic"


def check_decay(rate: float, l2: float, rows: int) -> None:
    decay = rate * l2 / rows
    if decay > 1:
        raise Refusal(
            f"learning_rate × l2 / rows is {decay:.3g}. Above 1, the decay would flip the "
            f"weights' signs. Lower the rate, or keep l2 at {rows / rate:.3g} or less.",
            "training.l2",
        )


def _check_weights(setup: Setup) -> None:
    spec = setup.spec
    edits = [edit for change in spec.changes for edit in change.weights]
    if not edits and spec.initial_weights is None:
        return
    architecture = Architecture.of(spec.model, setup.inputs, setup.outputs)
    sizes, shapes = architecture.sizes, architecture.shapes
    for edit in edits:
        units, inputs = shapes.get(f"layers.{edit.layer}.weight", (0, 0))
        if edit.unit >= units or (edit.input or 0) >= inputs:
            raise Refusal(
                f"A network with layers of {sizes} units has no such weight.", "changes.weights"
            )
    if spec.initial_weights is not None and not _weights_fit(spec.initial_weights, shapes):
        raise Refusal(
            f"These weights do not fit the model, whose layers have {sizes} units. Each `weight` "
            "is outputs × inputs, and each normalisation needs its `gain` and `shift`.",
            "initial_weights",
        )


def _weights_fit(weights: Weights, shapes: dict[str, tuple[int, ...]]) -> bool:
    # Rows of unequal lengths make a shape that is too long.
    given = {
        name: (len(values), *{len(row) for row in values if isinstance(row, list)})
        for name, values in named_weights(weights).items()
    }
    return given == shapes and all(layer.weight for layer in weights.layers)


def linear_targets(setup: Setup, y: Array) -> Array:
    """`Rows.y` as rows × outputs: ±1 for a lone unit, and otherwise centred one-hot rows."""
    targets = setup.targets(y)
    if setup.data.encoding.classes is None:
        return targets
    return np.asarray(2.0 * targets - 1 if setup.outputs == 1 else targets - 1 / setup.outputs)


def with_linear_outputs(setup: Setup) -> Setup:
    """Make a quadratic cost on classes a regression, so that no sigmoid follows the last layer."""
    data = setup.data
    if data.encoding.classes is None or setup.cost != "quadratic":
        return setup
    names = [str(name) for name in data.encoding.classes[-setup.outputs :]]
    parts = {name: getattr(data, name) for name in PARTS}
    parts = {name: replace(rows, y=linear_targets(setup, rows.y)) for name, rows in parts.items()}
    encoding = replace(data.encoding, classes=None, targets=names)
    return replace(setup, data=replace(data, encoding=encoding, **parts))
