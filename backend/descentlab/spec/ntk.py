"""The spec of a comparison with the tangent kernel."""

from typing import Literal

from descentlab.spec.experiment import Experiment


class NtkSpec(Experiment):
    """Train networks of several widths beside their linearisations."""

    kind: Literal["ntk"] = "ntk"
