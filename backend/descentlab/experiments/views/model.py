"""A run's points, weights, predictions and kernel, and what it has made of MNIST."""

from typing import Any, NotRequired

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab import wire
from descentlab.data.mnist import SIDE
from descentlab.data.samples import Label
from descentlab.experiments.continuation import origin_of
from descentlab.experiments.fitted import Predictions, chosen_classes, outputs_of
from descentlab.experiments.run import Run
from descentlab.experiments.views.frames import Points, confusion, describe_points, held_out
from descentlab.spec.ntk import check_kernel_size
from descentlab.spec.refusal import Refusal
from descentlab.tangent.empirical import empirical_kernel

MAX_SENT_SIZE = 2_000  # of a kernel; its JSON is 80 MB
MOST_PICTURED_UNITS = 100
MOST_MISTAKES = 24


def points(run: Run) -> Points:
    return describe_points(run.setup.data)


def predict(run: Run, kept: bool, rows: list[Any]) -> Predictions:
    return (run.kept if kept else run.model).predict(rows)


class NormArrays(wire.Answer):
    gain: NotRequired[wire.Vector]
    shift: NotRequired[wire.Vector]


class LayerArrays(NormArrays):
    weight: wire.Matrix
    """Outputs × inputs."""
    bias: wire.Vector


class RunWeights(wire.EpochAnswer):
    layers: list[LayerArrays]
    input_norm: NotRequired[NormArrays]
    origin: wire.Json
    """Give it to `initial_weights` too, to keep the model, the scaling and the split."""


def weights(run: Run, kept: bool) -> RunWeights:
    epoch = run.summary()["kept_epoch"] if kept else run.epoch
    arrays = (run.kept if kept else run.model).network.weights()
    origin = origin_of(run.spec, run.setup.data.encoding, run.setup.data.samples.digest)
    answer = RunWeights(epoch=epoch, layers=arrays["layers"], origin=origin)
    if "input_norm" in arrays:
        answer["input_norm"] = arrays["input_norm"]
    return answer


class RunKernel(wire.EpochAnswer):
    outputs: int
    rows: wire.Integers
    """The training rows' places in the source."""
    kernel: wire.Matrix
    """With k `outputs`, row i's output o has the index i·k + o."""


def run_kernel(run: Run) -> RunKernel:
    rows, outputs = run.setup.data.train, run.setup.outputs
    check_kernel_size(len(rows), outputs, MAX_SENT_SIZE)
    with threadpool_limits(1):
        kernel = empirical_kernel(run.model.network, rows.x)
    return {"epoch": run.epoch, "outputs": outputs, "rows": rows.index, "kernel": kernel}


class Mistake(wire.Answer):
    index: int
    label: Label
    predicted: Label
    output: wire.Real
    """The predicted class's."""
    pixels: wire.Integers


class Digits(wire.RunAnswer):
    """The kept model, on the test images, or else the validation or training ones."""

    side: int
    classes: list[Label]
    notes: list[str]
    sizes: dict[str, int]
    part: str
    units: int
    weights: wire.IntegerMatrix
    """The first layer's first units, each scaled to lie within ±127."""
    confusion: wire.IntegerMatrix
    """A row for each true class."""
    wrong: int
    mistakes: list[Mistake]
    """The surest ones."""


def digit_views(run: Run) -> Digits:
    model, data = run.kept, run.setup.data
    if not data.encoding.pixels or data.encoding.classes is None:
        raise Refusal("This job does not train on MNIST, so it has no digits to show.")
    classes = data.encoding.classes
    part, rows = held_out(data)
    logits = model.network.logits(rows.x).astype(np.float64)
    chosen = chosen_classes(logits)
    if logits.shape[1] == 1:
        logits = np.hstack([-logits, logits])
    outputs = outputs_of(logits, model.objective)
    wrong = np.flatnonzero(chosen != rows.y)
    # Outputs saturate at 1, so z tells the surest mistakes apart better.
    margin = logits[wrong, chosen[wrong]] - logits[wrong, rows.y[wrong]]
    worst = wrong[np.argsort(-margin, kind="stable")[:MOST_MISTAKES]]

    weight = model.network.layers[0].weight
    shown = weight[:MOST_PICTURED_UNITS]
    scale = np.maximum(np.abs(shown).max(axis=1, keepdims=True), 1e-30)
    return {
        "side": SIDE,
        "classes": classes,
        "notes": list(data.samples.notes),
        "sizes": data.sizes,
        "part": part,
        "units": len(weight),
        "weights": np.rint(shown / scale * 127).astype(np.int8),
        "confusion": confusion(rows.y, chosen, len(classes)),
        "wrong": len(wrong),
        "mistakes": [
            {
                "index": int(rows.index[row]),
                "label": classes[rows.y[row]],
                "predicted": classes[chosen[row]],
                "output": float(outputs[row, chosen[row]]),
                "pixels": np.array(data.samples.x[rows.index[row]]),
            }
            for row in worst
        ],
    }
