"""The data that needs no library: generated patterns, and Auto MPG.

Patterns on the plane lie within about ±6 on each axis. Auto MPG is by R. Quinlan, from the UCI
Machine Learning Repository (CC BY 4.0).
"""

import csv
from collections.abc import Callable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.random import Generator

from descentlab.data.samples import Array, Column, Samples
from descentlab.spec.data import GeneratedData

RADIUS = 5.0
MEASURES = ("cylinders", "displacement", "horsepower", "weight", "acceleration", "model_year")
ORIGINS = (1, 2, 3)


def _polar(radius: Array | float, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _spiral(data: GeneratedData, labels: Array, rng: Generator) -> Array:
    along = rng.random(len(labels))
    angle = 2 * np.pi * (data.turns * along + labels / data.classes)
    # The arms start off centre, where they would otherwise all meet.
    return _polar(RADIUS * (0.08 + 0.92 * along), angle)


def _circles(data: GeneratedData, labels: Array, rng: Generator) -> Array:
    radius = RADIUS * (labels + rng.uniform(0.45, 1, len(labels))) / data.classes
    return _polar(radius, rng.uniform(0, 2 * np.pi, len(labels)))


def _xor(data: GeneratedData, labels: Array, rng: Generator) -> Array:
    side = rng.choice([-1.0, 1.0], len(labels))
    signs = np.column_stack([side, np.where(labels == 1, -side, side)])
    return np.asarray(signs * rng.uniform(0.3, RADIUS, signs.shape))


def _moons(data: GeneratedData, labels: Array, rng: Generator) -> Array:
    arc = _polar(rng.uniform(2.9, 3.5, len(labels)), rng.uniform(0, np.pi, len(labels)))
    return np.asarray(np.where(labels[:, None] == 0, 1, -1) * (arc - [1.6, 0.8]))


def _blobs(data: GeneratedData, labels: Array, rng: Generator) -> Array:
    centres = _polar(3.3, 2 * np.pi * (labels / data.classes + 1 / 8))
    return centres + rng.normal(0, 0.4 + 1 / data.classes, centres.shape)


def _bumps(x: Array) -> Array:
    return np.asarray(np.sin(x[:, 0] * np.pi * 1.5 / RADIUS) * np.sin(x[:, 1] * np.pi / RADIUS))


def _two_scales(data: GeneratedData, rng: Generator) -> Samples:
    """After Pezeshki et al. 2022: 20 of 100 inputs are 30 times smaller, so are learnt late."""
    teacher = rng.normal(0, 0.1, 100)
    unscaled = rng.standard_normal((data.samples, 100))
    y = unscaled @ teacher + rng.normal(0, data.noise, data.samples)
    return Samples.from_arrays(unscaled * np.repeat([1, 1 / 30], [80, 20]), y, "regression")


CLASS_PATTERNS = {
    "spiral": _spiral,
    "circles": _circles,
    "xor": _xor,
    "moons": _moons,
    "blobs": _blobs,
}
# Each curve with its number of inputs.
CURVES: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "sine": (1, lambda x: np.sin(x[:, 0])),
    "step": (1, lambda x: np.sign(x[:, 0])),
    "cubic": (1, lambda x: (x[:, 0] ** 3 - 16 * x[:, 0]) / 35),
    "plane": (2, lambda x: (x[:, 0] + x[:, 1]) / (2 * RADIUS)),
    "bumps": (2, _bumps),
}


def generate(data: GeneratedData, rng: Generator) -> Samples:
    if data.source in CLASS_PATTERNS:
        labels = np.arange(data.samples) % data.classes
        points = CLASS_PATTERNS[data.source](data, labels, rng)
        jittered = points + rng.normal(0, data.noise, points.shape)
        return Samples.from_arrays(jittered, labels, "classification")
    if data.source in CURVES:
        inputs, curve = CURVES[data.source]
        x = rng.uniform(-RADIUS, RADIUS, (data.samples, inputs))
        return Samples.from_arrays(x, curve(x) + rng.normal(0, data.noise, len(x)), "regression")
    return _two_scales(data, rng)


@cache
def auto_mpg() -> Samples:
    text = files("descentlab.data").joinpath("builtin/auto-mpg.csv").read_text("utf-8")
    cars = list(csv.DictReader(text.splitlines()))
    measures = np.array([[float(car[name]) for name in MEASURES] for car in cars])
    origins = np.array([[int(car["origin"])] for car in cars]) == ORIGINS
    columns = [Column(name=name) for name in MEASURES]
    return Samples(
        x=np.hstack([measures, origins]),
        y=np.array([[float(car["mpg"])] for car in cars]),
        columns=[*columns, Column(name="origin", categories=list(ORIGINS))],
        targets=["mpg"],
    )
