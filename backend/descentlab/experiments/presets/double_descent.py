"""Double descent by model size, by training size and by time."""

from descentlab.experiments.presets.preset import Preset

NOISY_CARS = {"source": "auto_mpg", "label_noise": 0.2}
TWO_RELU_LAYERS = {"hidden": [1, 1], "activation": "relu", "init": "uniform"}
FULL_BATCH_ADAM = {"optimizer": "adam", "batch_size": "full"}

PRESETS = [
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
