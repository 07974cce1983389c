"""From a caller's function to a checked, seeded module for each run."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import cloudpickle
import torch

from descentlab.api.custom.network import ModuleNetwork
from descentlab.api.custom.trainer import ModuleTrainer, drawing_from
from descentlab.experiments.model import Model
from descentlab.experiments.resolve import Setup
from descentlab.exports.saved import Saved
from descentlab.exports.weights import objective_of
from descentlab.spec.experiment import Experiment
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec

TRIAL_ROWS = 2


@dataclass(frozen=True, eq=False)
class CustomNetwork:
    """A `MakeTrainer`. `row_shape` is that of one row as the module takes it."""

    make: Callable[[int], Any]
    row_shape: tuple[int, ...]

    def __post_init__(self) -> None:
        if isinstance(self.make, torch.nn.Module) or not callable(self.make):
            raise Refusal(
                "Give a function that makes a module from a width: network=lambda width: ...",
                "network",
            )

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers never import the caller's script, so its functions and classes go by value.
        try:
            return _unpacked, (cloudpickle.dumps(self.make), self.row_shape)
        except Exception as error:
            raise Refusal(
                f"The function cannot be sent to other processes ({error}). Use workers=1.",
                "network",
            ) from error

    def __call__(self, setup: Setup) -> ModuleTrainer:
        generator = torch.Generator().manual_seed(setup.spec.seed)
        with drawing_from(generator):
            network = self._network(setup.spec, setup.inputs)
            _try_out(network, setup)
        return ModuleTrainer(network, setup, generator)

    def restored(self, saved: Saved) -> Model:
        """A run's kept model, from its state dict."""
        spec, encoding = saved.spec, saved.encoding
        assert isinstance(spec, TrainSpec)
        assert encoding
        with drawing_from(torch.Generator().manual_seed(spec.seed)):
            network: Any = self._network(spec, len(encoding.input_names))
        try:
            network.module.load_state_dict({k: torch.tensor(v) for k, v in saved.weights.items()})
        except RuntimeError as error:
            raise Refusal(f"This is not the network that was saved. {error}", "network") from None
        return Model(network, encoding, objective_of(spec, encoding))

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)

    def _network(self, spec: Experiment, inputs: int) -> ModuleNetwork:
        module = self.make(spec.model.layers[0].units)
        if not isinstance(module, torch.nn.Module):
            raise Refusal(
                f"The function must return a torch.nn.Module, not {type(module).__name__}.",
                "network",
            )
        # Derived features change the number of inputs, and then a row has no other shape.
        shape = self.row_shape if math.prod(self.row_shape) == inputs else (inputs,)
        # A copy, because the function may hand out parts that the caller still uses.
        return ModuleNetwork(deepcopy(module), shape, getattr(torch, spec.training.dtype))


def _unpacked(make: bytes, row_shape: tuple[int, ...]) -> CustomNetwork:
    return CustomNetwork(cloudpickle.loads(make), row_shape)


def _try_out(network: ModuleNetwork, setup: Setup) -> None:
    """This first call also gives lazy layers their parameters."""
    rows = network.tensor(setup.data.train.x[[0] * TRIAL_ROWS])
    try:
        with torch.no_grad():
            outputs = network.module(rows)
    except (RuntimeError, ValueError, IndexError) as error:
        raise Refusal(
            f"The module cannot take a batch of shape {tuple(rows.shape)}: {error}", "network"
        ) from error
    wanted = (TRIAL_ROWS, setup.outputs)
    found = tuple(outputs.shape) if isinstance(outputs, torch.Tensor) else type(outputs).__name__
    if found != wanted and (found, setup.outputs) != ((TRIAL_ROWS,), 1):
        two_classes = setup.data.encoding.classes is not None and setup.outputs == 1
        raise Refusal(
            f"For {TRIAL_ROWS} rows the module must give a tensor of shape {wanted}, not {found}."
            + " Two classes share one output, unless the cost is softmax_cross_entropy."
            * two_classes,
            "network",
        )
    if not network.parameter_count:
        raise Refusal("The module has no parameter to train.", "network")
