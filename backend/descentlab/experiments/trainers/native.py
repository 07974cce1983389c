"""What a run needs from whatever does the training: the engine, or a PyTorch adapter."""

from collections.abc import Callable
from typing import Any, Protocol

from descentlab.engine.architecture import Architecture
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.experiments.setup import Setup
from descentlab.spec.training import Training


class Trainer(Protocol):
    epoch: int  # how many are complete
    seconds: float  # spent in `descend`
    # Each has `parameter_count`, `logits`, `flat`, `weight_norm` and `copy`, as `Network` does.
    network: Any
    settled: Any  # the network as it was at the last `settle`

    @property
    def between_epochs(self) -> bool: ...

    def configure(self, training: Training) -> None:
        """Take the live settings. The learning rate is absolute."""

    def descend(self, until: int, deadline: float) -> None:
        """Train until `until` epochs are complete, or `time.perf_counter()` passes `deadline`."""

    def score(self, part: str) -> dict[str, float]:
        """The mean cost on a part of the data, and its mean squared error or its accuracy."""

    def settle(self) -> bool:
        """Copy the network to `settled`, unless one of its parameters is not finite."""


MakeTrainer = Callable[[Setup], Trainer]


def starting_network(setup: Setup) -> Network:
    spec = setup.spec
    architecture = Architecture.of(spec.model, setup.inputs, setup.outputs, spec.training.dtype)
    if spec.initial_weights is None:
        return Network.initialised(architecture, spec.seed)
    network = Network(architecture)
    network.set_weights(spec.initial_weights)
    return network


def engine_trainer(setup: Setup) -> Descent:
    parts = {name: (rows.x, rows.y) for name, rows in setup.data.parts.items()}
    spec = setup.spec
    return Descent(starting_network(setup), setup.objective, spec.training, spec.seed, parts)
