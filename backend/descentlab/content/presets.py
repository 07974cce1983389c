"""Ready-made jobs."""

from typing import Any, NamedTuple

from descentlab.spec.base import Spec
from descentlab.spec.refusal import Refusal

NOISY_CARS = {"source": "auto_mpg", "label_noise": 0.2}
TWO_RELU_LAYERS = {"hidden": [1, 1], "activation": "relu", "init": "uniform"}
FULL_BATCH_ADAM = {"optimizer": "adam", "batch_size": "full"}
SEARCH = {"kind": "sweep", "search": True, "trials": 3}


class Preset(Spec):
    """`spec` is what to submit, with only the settings that matter spelt out."""

    name: str
    title: str
    description: str
    spec: dict[str, Any]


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

_DIGITS = [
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

_DOUBLE_DESCENT = [
    Preset(
        name="double-descent-width",
        title="Wider networks",
        description="Two ReLU layers learn 100 noisy cars. The test error is worst at about the "
        "width that first fits them all.",
        spec={
            "kind": "sweep",
            "data": {**NOISY_CARS, "train_size": 100},
            "model": TWO_RELU_LAYERS,
            "training": {**FULL_BATCH_ADAM, "learning_rate": 0.01, "epochs": 2000},
            "axes": {"width": [1, 2, 3, 4, 6, 8, 10, 14, 20, 32, 48, 80, 128]},
            "trials": 20,
        },
    ),
    Preset(
        name="double-descent-samples",
        title="More data can hurt",
        description="100 random ReLU features, fitted exactly to ever more cars. The error peaks "
        "where rows equal features, unless there is a ridge.",
        spec={
            "kind": "sweep",
            "method": "random_features",
            "data": NOISY_CARS,
            "model": {"hidden": [100], "activation": "relu"},
            "axes": {
                "data.train_size": [10, 15, 25, 40, 60, 80, 90, 100, 110, 125, 150, 200, 294],
                "ridge": [0, 10],
            },
            "trials": 20,
        },
    ),
    Preset(
        name="double-descent-spiral",
        title="A noisy spiral",
        description="Random ReLU features separate 100 spiral points, 15 of them mislabelled. "
        "Open the models on either side of the peak to see their boundaries.",
        spec={
            "kind": "sweep",
            "method": "random_features",
            "data": {
                "source": "spiral",
                "samples": 600,
                "test_fraction": 500 / 600,
                "label_noise": 0.15,
            },
            "model": {"hidden": [1], "activation": "relu"},
            "axes": {"width": [2, 5, 10, 20, 35, 50, 75, 100, 125, 160, 250, 500, 1000, 2000]},
            "trials": 20,
        },
    ),
    Preset(
        name="double-descent-epochs",
        title="Training longer",
        description="A linear model learns large inputs fast and small ones slowly, and overfits "
        "in between (after Pezeshki et al. 2022).",
        spec={
            "kind": "sweep",
            "data": {
                "source": "two_scales",
                "noise": 0,
                "samples": 1110,
                "test_fraction": 1000 / 1110,
                "standardize": False,
            },
            "model": {"hidden": [], "init": "zeros"},
            "training": {
                "optimizer": "sgd",
                "batch_size": "full",
                "learning_rate": 1,
                "relative_rate": True,
                "epochs": 100_000,
            },
            "axes": {},
            "trials": 40,
        },
    ),
    Preset(
        name="auto-mpg-full",
        title="Auto MPG in full",
        description="Hi! PARIS's benign-overfitting experiment: widths up to 1,300, with and "
        "without label noise, beside each network's linearisation. It takes minutes.",
        spec={
            "kind": "sweep",
            "data": {"source": "auto_mpg"},
            "model": {**TWO_RELU_LAYERS, "input_norm": True},
            "training": {**FULL_BATCH_ADAM, "learning_rate": 0.001, "epochs": 1000},
            "axes": {
                "width": [1, 2, 4, 6, 10, 16, 25, 40, 64, 100, 160, 256, 400, 640, 1300],
                "data.label_noise": [0, 0.2],
            },
            "kernel_predictors": ["linearized", "min_norm", "uncorrected"],
            "trials": 10,
        },
    ),
]

_KERNELS = [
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

_SEARCHES = [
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
            "data": NOISY_CARS,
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

PRESETS = {preset.name: preset for preset in (*_DIGITS, *_DOUBLE_DESCENT, *_KERNELS, *_SEARCHES)}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise Refusal(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.", "preset")
    return PRESETS[name]
