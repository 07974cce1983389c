"""What does the training: the compiled engine in `native`, or a caller's module in `pytorch`."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from descentlab.data.samples import Array
from descentlab.experiments.setup import Setup
from descentlab.spec.model import Model, WeightEdit
from descentlab.spec.train import TrainSpec
from descentlab.spec.training import Training
from descentlab.wire import Json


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
