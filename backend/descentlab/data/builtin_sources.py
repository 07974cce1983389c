"""The data that needs no library: generated patterns, and Auto MPG.

Patterns on the plane lie within about ±6 on each axis. Auto MPG is by R. Quinlan, from the UCI
Machine Learning Repository (CC BY 4.0).
"""

import csv
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import assert_never

import numpy as np
from numpy.random import Generator

from descentlab.data.samples import Array, Column, Samples
from descentlab.spec.data import GeneratedData

RADIUS = 5.0
MEASURES = ("cylinders", "displacement", "horsepower", "weight", "acceleration", "model_year")
ORIGINS = (1, 2, 3)


def generate(data: GeneratedData, rng: Generator) -> Samples:
    def classes(pattern: Callable[[GeneratedData, Array, Generator], Array]) -> Samples:
        labels = np.arange(data.samples) % data.classes
        points = pattern(data, labels, rng)
        jittered = points + rng.normal(0, data.noise, points.shape)
        return Samples.from_arrays(jittered, labels, "classification")

    def curve(inputs: int, function: Callable[..., Array]) -> Samples:
        x = rng.uniform(-RADIUS, RADIUS, (data.samples, inputs))
        y = function(*x.T) + rng.normal(0, data.noise, len(x))
        return Samples.from_arrays(x, y, "regression")

    match data.source:
        case "spiral":
            return classes(_spiral)
        case "circles":
            return classes(_circles)
        case "xor":
            return classes(_xor)
        case "moons":
            return classes(_moons)
        case "blobs":
            return classes(_blobs)
        case "sine":
            return curve(1, np.sin)
        case "step":
            return curve(1, np.sign)
        case "cubic":
            return curve(1, lambda x: (x**3 - 16 * x) / 35)
        case "plane":
            return curve(2, lambda x1, x2: (x1 + x2) / (2 * RADIUS))
        case "bumps":
            return curve(2, _bumps)
        case "two_scales":
            return _two_scales(data, rng)
        case _:
            assert_never(data.source)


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


def _bumps(x1: Array, x2: Array) -> Array:
    return np.asarray(np.sin(x1 * np.pi * 1.5 / RADIUS) * np.sin(x2 * np.pi / RADIUS))


def _two_scales(data: GeneratedData, rng: Generator) -> Samples:
    """After Pezeshki et al. 2022: 20 of 100 inputs are 30 times smaller, so are learnt late."""
    teacher = rng.normal(0, 0.1, 100)
    unscaled = rng.standard_normal((data.samples, 100))
    y = unscaled @ teacher + rng.normal(0, data.noise, data.samples)
    return Samples.from_arrays(unscaled * np.repeat([1, 1 / 30], [80, 20]), y, "regression")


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
