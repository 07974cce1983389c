"""Split the test error into what the trials share (bias) and what they do not (variance).

That takes several trials' predictions for the same rows, so each cell keeps its predictions for
a few probe rows that it never trained on.
"""

from collections.abc import Callable, Sequence

import numpy as np

from descentlab.data.prepare import Prepared
from descentlab.data.samples import Array
from descentlab.experiments.study import Cell

MOST_PROBE_ROWS = 256
MOST_PROBE_VALUES = 4096
GOLDEN_RATIO = (1 + 5**0.5) / 2


def probe(data: Prepared, shared: Prepared, predict: Callable[[Array], Array]) -> dict[str, Array]:
    """Try a model of `data` on some of `shared`'s test rows. `predict` gives classes or targets."""
    test, samples = shared.test.index, shared.samples
    count = min(MOST_PROBE_ROWS, MOST_PROBE_VALUES // len(samples.targets))
    # Every trial ranks the rows in this one scattered order, so their picks overlap.
    rows = np.sort(test[np.argsort(test * GOLDEN_RATIO % 1)[:count]])
    if not len(rows):
        return {}
    guess, y = predict(data.encoding.inputs(samples.x[rows])), samples.y[rows]
    if samples.classes is not None:
        found = {"probe_classes": np.where(guess == y, -1, guess).astype(np.int16)}
    else:
        scaling = data.encoding.y_scaling
        found = {"probe_residuals": guess - (scaling.apply(y) if scaling else y)}
    return {"probe_rows": rows.astype(np.int32), **found}


def bias_and_variance(cells: Sequence[Cell]) -> tuple[float, float]:
    """Unbiased estimates that add up to the probe rows' error. The bias includes label noise.

    Under a huge variance the bias cannot be measured, and is NaN.
    """
    probes = [cell.arrays for cell in cells if "probe_rows" in cell.arrays]
    if len(probes) < 2:
        return np.nan, np.nan

    def joined(name: str) -> Array:
        return np.concatenate([arrays[name] for arrays in probes])

    _, row, tries = np.unique(joined("probe_rows"), return_inverse=True, return_counts=True)
    if "probe_classes" in probes[0]:
        error, spread = _class_moments(row, tries, joined("probe_classes"))
    else:
        error, spread = _residual_moments(row, tries, joined("probe_residuals"))
    repeated = tries > 1
    if repeated.sum() < 2:
        return np.nan, np.nan
    variance = (spread * tries)[repeated] / (tries[repeated] - 1)
    bias = error[repeated] - variance
    measurable = bias.mean() >= 2 * bias.std(ddof=1) / np.sqrt(len(bias))
    return float(bias.mean()) if measurable else np.nan, float(variance.mean())


def _residual_moments(row: Array, tries: Array, residuals: Array) -> tuple[Array, Array]:
    """Each row's mean squared error, and its predictions' spread about their own mean."""
    centre = np.column_stack([np.bincount(row, column) for column in residuals.T]) / tries[:, None]
    error, spread = (
        np.bincount(row, (values**2).mean(axis=1)) / tries
        for values in (residuals, residuals - centre[row])
    )
    return error, spread


def _class_moments(row: Array, tries: Array, wrong_class: Array) -> tuple[Array, Array]:
    """Each row's error rate, and half the chance that two of its predictions disagree."""
    stride = int(wrong_class.max()) + 2
    choice, votes = np.unique(row * stride + wrong_class + 1, return_counts=True)
    agreement = np.bincount(choice // stride, votes**2) / tries**2
    return np.bincount(row, wrong_class >= 0) / tries, (1 - agreement) / 2
