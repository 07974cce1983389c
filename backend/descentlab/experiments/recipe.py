"""The default model: what a run on the user's own rows gets for each setting that was left out.

It is one wide layer over binned inputs. The L1 penalty lets it ignore most of them, and early
stopping with a refit sets its length. The rules look only at the data's size, so they cost nothing.
`python -m benchmarks.quality` measures a change to them.
"""

import math
from typing import Any

import numpy as np

from descentlab.data.prepare import Prepared
from descentlab.data.samples import PARTS, Samples
from descentlab.spec.data import OwnRows
from descentlab.spec.train import TrainSpec

MODEL = {"hidden": [256], "activation": "relu", "init": "uniform"}
LEARNING_RATE = 0.004
DROPOUT = 0.1
L1 = 0.15
MOST_L1_A_ROW = 0.002  # any more, and a handful of rows cannot outweigh it

VALIDATION_SHARE = 0.2  # of the rows that do not test
FEWEST_VALIDATION_ROWS, MOST_VALIDATION_ROWS = 8, 10_000

MOST_BINS = 16
MOST_BIN_INPUTS = 256
MOST_BIN_VALUES = 50_000_000

# Parameters × rows × epochs at 5,000 rows: under a second. It grows with the root of the rows.
WORK = 2e10
FEWEST_EPOCHS, MOST_EPOCHS = 20, 300
UNWATCHED_EPOCHS, UNWATCHED_STEPS = 30, 150  # at least, with no validation rows to stop on


def applies_to(spec: TrainSpec) -> bool:
    return isinstance(spec.data, OwnRows) and "epochs" not in spec.training.model_fields_set


def with_default_inputs(spec: TrainSpec, samples: Samples) -> TrainSpec:
    """Whoever gives layers or weights has shaped them for the columns as they are."""
    shaped = "hidden" in spec.model.model_fields_set or spec.initial_weights
    if shaped or spec.data.features or not spec.data.standardize:
        return spec
    rows, numbers = len(samples.x), sum(not column.categories for column in samples.columns)
    room = min(MOST_BIN_INPUTS, MOST_BIN_VALUES // rows) // max(numbers, 1)
    bins = min(MOST_BINS, int(math.sqrt(rows) / 2.5), room)
    return _filled(spec, "data", {"bins": bins if bins > 1 else 0})


def with_default_stopping(spec: TrainSpec, samples: Samples) -> TrainSpec:
    """Borrow validation rows, unless the user has settled them or there are too few to tell."""
    data, training = spec.data, spec.training
    marks = np.zeros(len(samples.x), int) if samples.parts is None else samples.parts
    rows, validation, test = np.bincount(marks, minlength=len(PARTS)).tolist()
    stops = training.patience or "patience" not in training.model_fields_set
    if not stops or data.validation_fraction is not None or data.folds or validation:
        return spec
    share = VALIDATION_SHARE * (1 if test else 1 - (data.test_fraction or 0))
    if share * rows < FEWEST_VALIDATION_ROWS:
        return spec
    share = round(min(share, MOST_VALIDATION_ROWS / rows), 4)
    spec = spec.model_copy(update={"data": data.model_copy(update={"validation_fraction": share})})
    # The validation rows are clean and extra, so they would undo either of these.
    return _filled(spec, "training", {"refit": not (data.train_size or data.label_noise)})


def with_default_training(spec: TrainSpec, data: Prepared, custom: bool) -> TrainSpec:
    """A `custom` network is only stopped early: the rest was chosen for the default layers."""
    rows, encoding = len(data.train), data.encoding
    epochs = spec.training.epochs
    if custom:
        # Batch normalisation cannot take a last batch of one row.
        counts = rows, rows + len(data.validation)
        sizes = (size for size in range(32, 64) if all(count % size != 1 for count in counts))
        spec = _filled(spec, "training", {"batch_size": next(sizes, 32)})
    else:
        spec = spec if spec.initial_weights else _filled(spec, "model", MODEL)
        spec = _filled(spec, "training", _descent(spec, rows))
        outputs = len(encoding.classes or encoding.targets)
        parameters = spec.model.parameter_count(data.train.x.shape[1], outputs)
        affordable = WORK * math.sqrt(max(1, rows / 5000)) / (parameters * rows)
        epochs = _within(FEWEST_EPOCHS, affordable, MOST_EPOCHS)
    if len(data.validation):
        spec = _filled(spec, "training", {"patience": _within(5, epochs / 5, 25)})
    if not custom and not spec.training.patience:
        batch = spec.training.batch_size
        steps = 1 if batch == "full" else math.ceil(rows / batch)
        epochs = min(epochs, max(UNWATCHED_EPOCHS, UNWATCHED_STEPS // steps))
    return _filled(spec, "training", {"epochs": epochs})


def _descent(spec: TrainSpec, rows: int) -> dict[str, Any]:
    settings = {
        "batch_size": 2 ** _within(4, math.log2(rows) / 2 + 1, 9),
        "dropout": DROPOUT if spec.model.hidden else 0.0,
        "l1": min(L1, round(MOST_L1_A_ROW * rows, 3)),
    }
    is_adam = spec.training.optimizer == "adam" and not spec.training.relative_rate
    return settings | ({"learning_rate": LEARNING_RATE} if is_adam else {})


def _within(least: int, value: float, most: int) -> int:
    return max(least, min(int(value), most))


def _filled(spec: TrainSpec, section: str, defaults: dict[str, Any]) -> TrainSpec:
    """Unlike `with_settings`, this remembers which of the other settings were never given."""
    settings = getattr(spec, section)
    missing = {
        name: value for name, value in defaults.items() if name not in settings.model_fields_set
    }
    return spec.model_copy(update={section: settings.model_copy(update=missing)})
