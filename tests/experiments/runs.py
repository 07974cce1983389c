"""Training runs from plain settings."""

from descentlab.data.library import MemoryLibrary
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.train import TrainSpec


def start(**spec):
    return Run(resolve(TrainSpec.parse(spec), MemoryLibrary()))


def finish(**spec):
    run = start(**spec)
    run.advance()
    return run
