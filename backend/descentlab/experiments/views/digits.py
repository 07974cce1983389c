"""What a network has made of MNIST: its first layer as pictures, and its worst mistakes."""

from typing import Any

import numpy as np

from descentlab.data.mnist import SIDE
from descentlab.experiments.fitted import chosen_classes, outputs_of
from descentlab.experiments.run import Run
from descentlab.spec.refusal import Refusal

MOST_UNITS = 100
MOST_MISTAKES = 24


def digit_views(run: Run) -> dict[str, Any]:
    """For the kept model, on the test images, or else the validation or training ones."""
    model, data = run.kept, run.setup.data
    if not data.encoding.pixels or data.encoding.classes is None:
        raise Refusal("This job does not train on MNIST, so it has no digits to show.")
    classes = data.encoding.classes
    part, rows = list(data.parts.items())[-1]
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
    shown = weight[:MOST_UNITS]
    scale = np.maximum(np.abs(shown).max(axis=1, keepdims=True), 1e-30)
    pairs = np.bincount(rows.y * len(classes) + chosen, minlength=len(classes) ** 2)
    return {
        "side": SIDE,
        "classes": classes,
        "notes": list(data.samples.notes),
        "sizes": data.sizes,
        "part": part,
        "units": len(weight),
        "weights": np.rint(shown / scale * 127).astype(np.int8),
        "confusion": pairs.reshape(len(classes), -1),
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
