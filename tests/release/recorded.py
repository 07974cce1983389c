"""Jobs of every kind, and what a release made of them.

Run at a release on Linux, `python tests/release/recorded.py` writes that release's numbers beside
this file. It uses only the documented interface.
"""

import gzip
import hashlib
import json
import os
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
from llvmlite import binding

import descentlab

FOLDER = Path(__file__).parent
MIXED = [
    {"units": 20, "activation": "gelu", "layer_norm": True},
    {"units": 7, "activation": "sine", "dropout": 0.2},
    9,
]
CHANGES = [
    {"epoch": 0, "weights": [{"layer": 0, "unit": 1, "value": 0.5}]},
    {"epoch": 3, "set": {"training.optimizer": "momentum", "training.dropout": 0.1}},
    {"epoch": 6, "set": {"training.batch_size": "full", "training.l1": 0.2}},
]
CARS = {"source": "auto_mpg", "train_size": 40, "label_noise": 0.2}
NORMALISED = {"hidden": [{"units": 8, "layer_norm": True}, 8], "input_norm": True}
PREDICTORS = ["linearized", "min_norm", "uncorrected"]


def _job(kind, data, model=None, **settings):
    training = {"epochs": 10} | settings.pop("training", {})
    return {"kind": kind, "data": data, "model": model or {}, "training": training, **settings}


SPECS = {
    "spiral": _job("train", {"source": "spiral"}),
    "mixed layers": _job(
        "train",
        {"source": "blobs", "classes": 4, "features": ["x1", "x2", "x1*x2"]},
        {"hidden": MIXED, "input_norm": True, "init": "he"},
        training={"l1": 0.1, "l2": 0.3, "dropout": 0.1},
    ),
    "plain descent": _job(
        "train",
        {"source": "bumps"},
        {"hidden": [33], "activation": "leaky_relu", "init": "uniform"},
        training={"optimizer": "sgd", "l2": 1, "batch_size": 7, "dtype": "float64"},
    ),
    "several blocks": _job(
        "train",
        {"source": "xor", "samples": 900},
        {"activation": "sigmoid", "init": "randn"},
        training={"optimizer": "sgd", "batch_size": "full", "cost": "quadratic"},
    ),
    "changes": _job("train", {"source": "moons"}, changes=CHANGES, seed=5),
    "early stopping": _job(
        "train", CARS, {"activation": "erf"}, training={"epochs": 200, "patience": 4}
    ),
    "divergence": _job("train", CARS, training={"optimizer": "sgd", "learning_rate": 30}),
    "digits": _job(
        "train",
        {"source": "mnist_sample"},
        {"hidden": [200], "activation": "relu", "init": "xavier"},
        training={"epochs": 2, "optimizer": "momentum", "batch_size": 500, "dropout": 0.2},
    ),
    "relative rate": _job(
        "train",
        {"source": "spiral", "classes": 3},
        NORMALISED | {"parameterization": "ntk"},
        training={"optimizer": "sgd", "relative_rate": True, "learning_rate": 0.5},
    ),
    "sweep": _job("sweep", CARS, axes={"width": [2, 8, 32], "training.l2": [0, 1]}, trials=3),
    "search": _job(
        "sweep",
        {"source": "circles", "samples": 100},
        axes={"training.learning_rate": [0.01, 0.1, 1e9]},
        training={"patience": 2},
        search=True,
        trials=2,
    ),
    "random features": _job(
        "sweep",
        {"source": "spiral", "samples": 80, "label_noise": 0.1},
        {"hidden": [1], "activation": "relu"},
        method="random_features",
        axes={"width": [5, 20, 200], "ridge": [0, 1]},
        trials=3,
    ),
    "kernel predictors": _job(
        "sweep", CARS, NORMALISED, axes={"width": [8, 32]}, kernel_predictors=PREDICTORS, trials=1
    ),
    "kernel of a curve": _job("ntk", {"source": "sine", "samples": 20}, widths=[8, 64], trials=2),
    "kernel of classes": _job(
        "ntk",
        {"source": "blobs", "classes": 3, "samples": 24},
        {"hidden": [{"units": 1, "layer_norm": True}], "activation": "tanh"},
        widths=[32, 8],
        ridge=0.1,
        trials=1,
    ),
}


def platform():
    """What the last bits rest on, besides the code."""
    processor = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    return [processor, version("numpy"), version("numba")]


def outcome(spec):
    """The result as plain data, and a hash of each array in its saved file."""
    from safetensors.numpy import load

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # one of the jobs diverges
        result = descentlab.run(spec, progress=False)
    document = json.loads(result.export("result.json"))
    arrays = load(result.export("result.safetensors"))
    del arrays["document"]
    for name in ("seconds", "version", "format", "weights", "encoding"):
        document.pop(name, None)
    hashes = {
        name: hashlib.sha256(np.ascontiguousarray(array)).hexdigest()[:12]
        for name, array in arrays.items()
    }
    return {"result": document, "arrays": hashes}


if __name__ == "__main__":
    jobs = {name: outcome(spec) for name, spec in SPECS.items()}
    text = json.dumps({"platform": platform(), "jobs": jobs})
    (FOLDER / f"{descentlab.__version__}.json.gz").write_bytes(
        gzip.compress(text.encode(), mtime=0)
    )
