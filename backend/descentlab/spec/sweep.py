"""The spec of a sweep."""

from typing import Literal

from descentlab.spec.experiment import Experiment


class SweepSpec(Experiment):
    """Train a network for each combination of settings."""

    kind: Literal["sweep"] = "sweep"
