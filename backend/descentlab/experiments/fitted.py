"""A trained network together with the steps between its units and the user's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, assert_never

import numpy as np

from descentlab.data.encoding import Encoding
from descentlab.data.samples import Array, Label
from descentlab.engine.costs import Objective
from descentlab.engine.network import Network
from descentlab.spec.refusal import Refusal
from descentlab.wire import Matrix, RunAnswer, Vector

BLOCK_ROWS = 20_000


def chosen_classes(logits: Array) -> Array:
    """Each row's class index. A lone unit chooses by its sign."""
    return (logits[:, 0] > 0).astype(np.int64) if logits.shape[1] == 1 else logits.argmax(axis=1)


def predictions_of(logits: Array, encoding: Encoding) -> Any:
    """Labels, or numbers in the user's units, from the last layer's z."""
    if encoding.classes is not None:
        return [encoding.classes[index] for index in chosen_classes(logits)]
    values = encoding.target_units(logits)
    return values[:, 0] if values.shape[1] == 1 else values


def outputs_of(logits: Array, objective: Objective) -> Array:
    """The output layer's a, from its z."""
    match objective:
        case Objective.QUADRATIC:
            return logits
        case Objective.SOFTMAX_CROSS_ENTROPY:
            # NumPy reduces much faster across rows than along short ones.
            by_class = np.ascontiguousarray(logits.T)
            powers = np.exp(by_class - by_class.max(axis=0))
            return np.asarray(powers / powers.sum(axis=0)).T
        case Objective.SIGMOID_QUADRATIC | Objective.BINARY_CROSS_ENTROPY:
            with np.errstate(over="ignore"):
                return np.asarray(1 / (1 + np.exp(-logits)))
        case _:
            assert_never(objective)


class Predictions(RunAnswer):
    predictions: list[Label] | Vector | Matrix
    """Labels, or numbers in the user's units: rows × targets if there are several."""
    classes: NotRequired[list[Label]]
    probabilities: NotRequired[Matrix]
    """Rows × classes."""


@dataclass(frozen=True, eq=False)
class FittedModel:
    network: Network
    encoding: Encoding
    objective: Objective

    def outputs(self, inputs: Array) -> Array:
        """The output layer's a for inputs in the network's units, rows × outputs."""
        return outputs_of(self.network.logits(inputs), self.objective)

    def predict(self, rows: Sequence[Any] | Mapping[str, Any] | Array) -> Predictions:
        """For raw rows."""
        encoding = self.encoding
        numbers = encoding.numbers(rows)
        # Bins can make the inputs many times the size of the rows.
        blocks = np.array_split(numbers, 1 + len(numbers) // BLOCK_ROWS)
        logits = np.concatenate([self.network.logits(encoding.inputs(each)) for each in blocks])
        if len(overflowed := np.flatnonzero(~np.isfinite(logits).all(axis=1))):
            raise Refusal(f"Row {overflowed[0]} is too large for this network to compute.", "x")
        logits = logits.astype(np.float64)
        predictions = predictions_of(logits, encoding)
        if encoding.classes is None:
            return {"predictions": predictions}
        outputs = outputs_of(logits, self.objective)
        return {
            "predictions": predictions,
            "classes": encoding.classes,
            "probabilities": np.hstack([1 - outputs, outputs]) if logits.shape[1] == 1 else outputs,
        }
