"""Comparisons with the tangent kernel."""

from descentlab.experiments.presets.preset import Preset

PRESETS = [
    Preset(
        name="ntk-curve",
        title="A curve from few points",
        description="With few points, the band shows how much the starting weights still matter.",
        spec={
            "kind": "ntk",
            "data": {"source": "sine", "samples": 16},
            "model": {"activation": "erf"},
            "training": {"epochs": 500},
            "ridge": 0.01,
            "widths": [4, 16, 64, 256, 1024],
        },
    ),
    Preset(
        name="ntk-plane",
        title="Rings on the plane",
        description="Narrow networks leave their linearisation behind, and wide ones do not.",
        spec={
            "kind": "ntk",
            "data": {"source": "circles", "samples": 120},
            "widths": [4, 16, 64, 256, 1024],
        },
    ),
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
            "training": {"epochs": 200},
            "widths": [16, 64, 256, 1024],
            "trials": 4,
        },
    ),
]
