"""The playground's input features: functions of one or two inputs."""

from collections.abc import Callable, Sequence

import numpy as np

from descentlab.data.samples import Array
from descentlab.spec.refusal import Refusal
from descentlab.spec.split import Feature

FEATURES: dict[Feature, Callable[[Array], Array]] = {
    "x1": lambda x: x[:, 0],
    "x2": lambda x: x[:, 1],
    "x1^2": lambda x: x[:, 0] ** 2,
    "x2^2": lambda x: x[:, 1] ** 2,
    "x1*x2": lambda x: x[:, 0] * x[:, 1],
    "sin(x1)": lambda x: np.sin(x[:, 0]),
    "sin(x2)": lambda x: np.sin(x[:, 1]),
}


def with_features(x: Array, features: Sequence[Feature] | None) -> Array:
    if features is None:
        return x
    if x.shape[1] > 2:
        raise Refusal(
            f"Features are for one or two inputs, and this data has {x.shape[1]}. Leave them out.",
            "data.features",
        )
    if x.shape[1] == 1 and any("x2" in feature for feature in features):
        raise Refusal("This data has one input, so there is no x2.", "data.features")
    return np.column_stack([FEATURES[feature](x) for feature in features])
