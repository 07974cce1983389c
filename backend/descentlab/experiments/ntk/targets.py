"""Classes as numbers that linear outputs can fit."""

from dataclasses import replace

import numpy as np

from descentlab.data.prepare import PARTS
from descentlab.data.samples import Array
from descentlab.experiments.resolve import Setup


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
    encoding = data.encoding.model_copy(update={"classes": None, "targets": names})
    return replace(setup, data=replace(data, encoding=encoding, **parts))
