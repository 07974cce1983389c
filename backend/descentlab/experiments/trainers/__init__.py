"""What a run needs of whatever trains it, and how the engine gives that. See also `pytorch`."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.architecture import Architecture
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.experiments.setup import Setup
from descentlab.spec.model import Model, WeightEdit
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Training
from descentlab.wire import Json

Parts = Mapping[str, tuple[Array, Array]]  # `Rows.x` and `Rows.y`, by the part's name


class Trainer(Protocol):
    """Gradient descent on one network."""

    epoch: int  # how many are complete
    seconds: float  # spent in `descend`
    # As a `Network` has them: `parameter_count`, `logits`, `weight_norm`, `copy`, `named`,
    # `packed` and `set_packed`.
    network: Any
    settled: Any  # the network as it was at the last `settle`

    @property
    def between_epochs(self) -> bool: ...

    def restarted(self, network: Any, training: Training, parts: Parts) -> "Trainer":
        """A trainer at epoch 0 with this one's cost and seed, for another network and rows."""

    def configure(self, training: Training) -> None:
        """Take the live settings. The learning rate is absolute."""

    def descend(self, until: int, deadline: float) -> None:
        """Train until `until` epochs are complete, or `time.perf_counter()` passes `deadline`."""

    def score(self, part: str) -> dict[str, float]:
        """The mean `cost` on a part of the data, and any measures that come with it for free."""

    def settle(self) -> bool:
        """Copy the network to `settled`, unless one of its parameters is not finite."""

    def edit(self, edits: Iterable[WeightEdit]) -> None: ...

    def save(self) -> dict[str, Array]:
        """All that the next epoch depends on, besides the settings. Only between epochs."""

    def load(self, saved: Mapping[str, Array]) -> None: ...


class Backend(Protocol):
    """Where networks and their trainers come from."""

    @property
    def marks(self) -> Json:
        """What a result must say, where its spec does not tell the whole story."""

    def described(self, model: Model) -> Model | None:
        """The spec's model, or None if the networks are not the ones that it describes."""

    def trainer(self, setup: Setup) -> Trainer: ...

    def restore(
        self, spec: TrainSpec, inputs: int, outputs: int, weights: Mapping[str, Array]
    ) -> Any:
        """The network whose `named` parameters were these."""

    def on_one_thread(self) -> AbstractContextManager[None]:
        """Hold back any threads that would change the bits."""


def parts_of(setup: Setup) -> Parts:
    return {name: (rows.x, rows.y) for name, rows in setup.data.parts.items()}


def starting_network(setup: Setup) -> Network:
    spec = setup.spec
    architecture = Architecture.of(spec.model, setup.inputs, setup.outputs, spec.training.dtype)
    if spec.initial_weights is None:
        return Network.initialised(architecture, spec.seed)
    network = Network(architecture)
    network.set_weights(spec.initial_weights)
    return network


class NativeBackend:
    """The compiled engine, on the layers that a spec lists."""

    @property
    def marks(self) -> Json:
        return {}

    def described(self, model: Model) -> Model:
        return model

    def trainer(self, setup: Setup) -> Descent:
        spec, parts = setup.spec, parts_of(setup)
        return Descent(starting_network(setup), setup.objective, spec.training, spec.seed, parts)

    def restore(
        self, spec: TrainSpec, inputs: int, outputs: int, weights: Mapping[str, Array]
    ) -> Network:
        architecture = Architecture.of(spec.model, inputs, outputs, spec.training.dtype)
        if {name: array.shape for name, array in weights.items()} != architecture.shapes:
            raise Refusal(
                "The saved weights do not fit the saved model, with layers of "
                f"{architecture.sizes} units."
            )
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise Refusal("Some of the saved weights are not finite. Save or export it again.")
        network = Network(architecture)
        for name, array in network.named().items():
            array[:] = weights[name]
        return network

    def on_one_thread(self) -> AbstractContextManager[None]:
        return nullcontext()


NATIVE = NativeBackend()
