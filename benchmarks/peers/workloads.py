"""The work that is measured, in groups."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from benchmarks.peers.work import Work
from descentlab.data.library import Library, MemoryLibrary
from descentlab.experiments.setup import resolve
from descentlab.spec.model import Activation
from descentlab.spec.train import TrainSpec

AUTO_MPG_WIDTHS = (8, 16, 32, 64, 128, 256, 512, 1300)


def _work(note: str, library: Library | None = None, **settings: Any) -> Work:
    setup = resolve(TrainSpec.parse(settings), library or MemoryLibrary())
    sizes = [setup.inputs, *(layer.units for layer in setup.spec.model.layers), setup.outputs]
    return Work(f"{'-'.join(map(str, sizes))} {note}".strip(), setup)


def playground() -> Iterator[Work]:
    for optimizer, rate in (("sgd", 0.03), ("adam", 0.003)):
        for hidden in ([4, 2], [8, 8, 8], [32, 32]):
            yield _work(
                optimizer,
                data={"source": "circles", "samples": 500, "test_fraction": 0},
                model={"hidden": hidden},
                training={
                    "optimizer": optimizer,
                    "learning_rate": rate,
                    "batch_size": 10,
                    "epochs": 50,
                },
            )


def mnist(library: Library) -> Iterator[Work]:
    training = {"cost": "binary_cross_entropy", "optimizer": "sgd", "learning_rate": 0.5}
    for units in (30, 100):
        yield _work(
            "",
            library,
            data={"source": "mnist"},
            model={"hidden": [units], "activation": "sigmoid"},
            training={**training, "batch_size": 10, "epochs": 1},
        )


def auto_mpg(widths: Iterable[int] = AUTO_MPG_WIDTHS) -> Iterator[Work]:
    for width in widths:
        yield _work(
            "",
            data={"source": "auto_mpg", "label_noise": 0.2},
            model={"hidden": [width, width], "activation": "relu", "init": "uniform"},
            training={"learning_rate": 0.001, "batch_size": "full", "epochs": 1000},
        )


def scored(library: Library | None) -> Iterator[Work]:
    """What a user waits for: each epoch is followed by its scores."""
    circles = {"source": "circles", "samples": 1000, "test_fraction": 0.5}
    training = {"learning_rate": 0.003, "batch_size": 10, "epochs": 50}
    works = [_work("", data=circles, model={"hidden": [8, 8, 8]}, training=training)]
    works += auto_mpg((8, 64, 256))
    works += mnist(library) if library else ()
    return (replace(work, scored=True) for work in works)


def drawn(seed: int, count: int = 20) -> Iterator[Work]:
    """Configurations that nobody has tuned for, on dense Gaussian inputs."""
    rng = np.random.default_rng(seed)

    def pick(*options: Any) -> Any:
        return options[rng.integers(len(options))]

    def spread(low: int, high: int) -> int:
        return round(float(low * (high / low) ** rng.random()))

    for _ in range(count):
        cost = pick("quadratic", "binary_cross_entropy", "softmax_cross_entropy")
        x = rng.standard_normal((1200, spread(2, 500)))
        teacher = np.tanh(x @ rng.standard_normal((x.shape[1], spread(3, 12))))
        y = teacher if cost == "quadratic" else teacher.argmax(axis=1)
        norm, activation = pick(False, False, True), pick(*get_args(Activation))
        units = [spread(3, 700) | 1 for _ in range(rng.integers(1, 5))]
        training = {
            "cost": cost,
            "optimizer": pick("sgd", "momentum", "adam"),
            "batch_size": pick(1, 4, 10, 30, 100, 400, "full"),
            "dropout": pick(0, 0, 0.2),
            "dtype": pick("float32", "float32", "float64"),
        }
        batch = len(x) if training["batch_size"] == "full" else training["batch_size"]
        notes = [activation, *(training[name] for name in ("optimizer", "dtype")), f"batch {batch}"]
        notes += ["dropout"] * bool(training["dropout"]) + ["layer norm"] * norm
        yield _work(
            ", ".join(notes),
            data={"source": "points", "x": x.tolist(), "y": y.tolist(), "test_fraction": 0},
            model={
                "hidden": [{"units": count, "layer_norm": norm} for count in units],
                "activation": activation,
            },
            training={**training, "learning_rate": 0.001, "epochs": min(batch, 20)},
        )
