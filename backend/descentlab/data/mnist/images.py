"""MNIST's images as `Samples`: the whole set from a folder, or the sample in the package."""

from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from descentlab.data.samples import Array, Column, Samples
from descentlab.spec.stored import MnistData

SIDE = 28
FULL_SPLIT = (50_000, 10_000, 10_000)
SAMPLE_SPLIT = (4_000, 1_000, 1_000)
# Every pixel of every image, then every label.
STORED_FILE = "mnist.bytes"


def mnist_samples(data: MnistData, folder: Path) -> Samples:
    """`folder` must hold the whole set, unless `data` asks for the sample."""
    path = folder / STORED_FILE if data.source == "mnist" else None
    return _chosen(path, tuple(data.digits or range(10)), data.images)


@lru_cache(maxsize=4)
def _chosen(path: Path | None, digits: tuple[int, ...], most: int | None) -> Samples:
    pixels, labels = _whole(path) if path else _sample()
    parts = np.split(np.arange(len(labels)), np.cumsum(FULL_SPLIT if path else SAMPLE_SPLIT)[:2])
    parts = [part[np.isin(labels[part], digits)] for part in parts]
    total = sum(map(len, parts))
    if most is not None and most < total:
        held_out = [part[: most * len(part) // total] for part in parts[1:]]
        parts = [parts[0][: most - sum(map(len, held_out))], *held_out]
    rows = np.concatenate(parts)
    name = "the whole of MNIST" if path else f"the built-in sample of {len(labels):,} MNIST images"
    return Samples(
        x=pixels if len(rows) == len(labels) else pixels[rows],
        y=np.searchsorted(digits, labels[rows]),
        columns=[Column(name=f"pixel {index}") for index in range(SIDE * SIDE)],
        targets=["digit"],
        classes=list(digits),
        fixed_split=(len(parts[0]), len(parts[1]), len(parts[2])),
        notes=(f"Uses {name}." if len(rows) == len(labels) else f"Uses {len(rows):,} of {name}.",),
    )


def _whole(path: Path) -> tuple[Array, Array]:
    count = sum(FULL_SPLIT)
    stored = np.asarray(np.memmap(path, np.uint8, "r"))
    return stored[:-count].reshape(count, SIDE * SIDE), stored[-count:]


def _sample() -> tuple[Array, Array]:
    packed = files("descentlab.data").joinpath("builtin/mnist-sample.npz")
    with packed.open("rb") as file, np.load(file) as sample:
        return sample["pixels"], sample["labels"]
