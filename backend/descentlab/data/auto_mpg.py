"""Auto MPG, by R. Quinlan, from the UCI Machine Learning Repository (CC BY 4.0)."""

import csv
from functools import cache
from importlib.resources import files

import numpy as np

from descentlab.data.samples import Column, Samples

MEASURES = ("cylinders", "displacement", "horsepower", "weight", "acceleration", "model_year")
ORIGINS = (1, 2, 3)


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
