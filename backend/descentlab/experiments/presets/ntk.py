"""Comparisons with the tangent kernel."""

from descentlab.experiments.presets.preset import Preset

PRESETS = [
    Preset(
        name="ntk-lazy",
        title="Lazy training on Auto MPG",
        description="The gap between a network and its linearisation falls as 1/√width.",
        spec={
            "kind": "ntk",
            "data": {"source": "auto_mpg", "train_size": 64},
            "model": {
                "hidden": [16, 16],
                "activation": "relu",
                "weight_std": 2**0.5,
                "bias_std": 0.1,
            },
            "training": {"learning_rate": 0.5, "epochs": 200},
            "widths": [16, 64, 256, 1024],
            "trials": 4,
        },
    ),
]
