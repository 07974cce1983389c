"""Hyper-parameter searches, each with early stopping."""

from descentlab.experiments.presets.preset import Preset

SEARCH = {"kind": "sweep", "search": True, "trials": 3}

PRESETS = [
    Preset(
        name="search-spiral",
        title="Spiral: rate, batch and width",
        description="Which learning rate, batch size and width solve the spiral?",
        spec={
            **SEARCH,
            "data": {"source": "spiral", "noise": 0.3},
            "training": {"epochs": 500, "patience": 50},
            "axes": {
                "training.learning_rate": [0.001, 0.003, 0.01, 0.03, 0.1],
                "training.batch_size": [8, 32, 128],
                "width": [4, 8, 32],
            },
        },
    ),
    Preset(
        name="search-auto-mpg",
        title="Auto MPG: rate and L2",
        description="How strong a penalty suits cars with noisy labels? The highest rate diverges.",
        spec={
            **SEARCH,
            "data": {"source": "auto_mpg", "label_noise": 0.2},
            "model": {"hidden": [32, 32], "activation": "relu", "init": "he"},
            "training": {"optimizer": "sgd", "epochs": 500, "patience": 30},
            "axes": {
                "training.learning_rate": [0.003, 0.01, 0.03, 0.1, 1],
                "training.l2": [0, 0.3, 1, 3, 10, 30],
            },
        },
    ),
    Preset(
        name="search-digits",
        title="Digits: rate and L2",
        description="A quick search on a thousand digits, before a long run on all of them.",
        spec={
            **SEARCH,
            "data": {"source": "mnist_sample", "train_size": 1000},
            "model": {"hidden": [30], "activation": "sigmoid"},
            "training": {
                "cost": "binary_cross_entropy",
                "optimizer": "sgd",
                "batch_size": 10,
                "epochs": 30,
                "patience": 5,
            },
            "axes": {"training.learning_rate": [0.025, 0.1, 0.5, 2.5], "training.l2": [0, 0.1, 1]},
        },
    ),
]
