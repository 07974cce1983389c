"""Runs from Michael Nielsen's "Neural Networks and Deep Learning", and a quick one to start on."""

from typing import NamedTuple

from descentlab.experiments.presets.preset import Preset


class PublishedRun(NamedTuple):
    name: str
    title: str
    hidden: int
    cost: str
    learning_rate: float
    l2: float
    part: str
    accuracy: float  # his, at the best epoch

    @property
    def preset(self) -> Preset:
        return Preset(
            name=self.name,
            title=self.title,
            description=f"Michael Nielsen's run on the whole of MNIST. He reports "
            f"{self.accuracy:.1%} {self.part} accuracy at its best epoch.",
            spec={
                "kind": "train",
                "data": {"source": "mnist"},
                "model": {"hidden": [self.hidden], "activation": "sigmoid", "init": "randn"},
                "training": {
                    "cost": self.cost,
                    "optimizer": "sgd",
                    "learning_rate": self.learning_rate,
                    "batch_size": 10,
                    "epochs": 30,
                    "l2": self.l2,
                },
            },
        )


NIELSEN = (
    PublishedRun(
        "nielsen-quadratic", "Nielsen: quadratic cost", 30, "quadratic", 3.0, 0, "test", 0.954
    ),
    PublishedRun(
        "nielsen-cross-entropy",
        "Nielsen: cross-entropy and L2",
        30,
        "binary_cross_entropy",
        0.5,
        5,
        "test",
        0.965,
    ),
    PublishedRun(
        "nielsen-100-units",
        "Nielsen: 100 hidden units",
        100,
        "binary_cross_entropy",
        0.5,
        5,
        "validation",
        0.979,
    ),
)

PRESETS = [
    Preset(
        name="digits-quick",
        title="Digits: a quick start",
        description="One ReLU layer on the built-in sample of MNIST. It needs no download.",
        spec={
            "kind": "train",
            "data": {"source": "mnist_sample"},
            "model": {"hidden": [60], "activation": "relu", "init": "uniform"},
            "training": {
                "optimizer": "momentum",
                "learning_rate": 0.03,
                "epochs": 30,
                "l2": 4,
                "dropout": 0.2,
            },
        },
    ),
    *(run.preset for run in NIELSEN),
]
