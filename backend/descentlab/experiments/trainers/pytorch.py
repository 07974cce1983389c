"""Train a caller's own PyTorch module in place of a spec's layers. No server imports this."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import cloudpickle
import numpy as np
import torch
from torch.nn import functional

from descentlab.data.samples import Array
from descentlab.engine.costs import Objective, row_weights
from descentlab.engine.optimizers import MOMENTUM
from descentlab.experiments.measures import accuracy
from descentlab.experiments.setup import Setup
from descentlab.experiments.trainers import Parts, parts_of
from descentlab.spec.model import Model, WeightEdit
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import Experiment, TrainSpec
from descentlab.spec.training import Optimizer, Training
from descentlab.tangent.blocks import blocks, fill_by_tiles
from descentlab.wire import Json

BLOCK_ROWS = 512
JACOBIAN_NUMBERS = 2**25  # in one block of it, 256 MB; a kernel holds two blocks at once
# From z and y, for each row or for each of its outputs.
COSTS: dict[Objective, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    Objective.QUADRATIC: lambda z, y: functional.mse_loss(z, y, reduction="none") / 2,
    Objective.SIGMOID_QUADRATIC: lambda z, y: COSTS[Objective.QUADRATIC](z.sigmoid(), y),
    Objective.BINARY_CROSS_ENTROPY: lambda z, y: functional.binary_cross_entropy_with_logits(
        z, y, reduction="none"
    ),
    Objective.SOFTMAX_CROSS_ENTROPY: lambda z, y: functional.cross_entropy(z, y, reduction="none"),
}
OPTIMIZERS: dict[Optimizer, Callable[[list[torch.nn.Parameter]], torch.optim.Optimizer]] = {
    "sgd": torch.optim.SGD,
    "momentum": partial(torch.optim.SGD, momentum=MOMENTUM),
    "adam": torch.optim.Adam,
}
TRIAL_ROWS = 2


class ModuleNetwork:
    """A module as runs and kernel predictors see a network, in evaluation mode throughout."""

    def __init__(
        self, module: torch.nn.Module, row_shape: tuple[int, ...], dtype: torch.dtype
    ) -> None:
        self.module = module.to("cpu", dtype).eval()
        self._row_shape, self._dtype = row_shape, dtype

    def copy(self, dtype: torch.dtype | None = None) -> Self:
        return type(self)(deepcopy(self.module), self._row_shape, dtype or self._dtype)

    @property
    def trainable(self) -> list[torch.nn.Parameter]:
        return [parameter for parameter in self.module.parameters() if parameter.requires_grad]

    @property
    def penalised(self) -> list[torch.nn.Parameter]:
        """The weights, as against biases and gains, which have one dimension."""
        return [parameter for parameter in self.trainable if parameter.ndim > 1]

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.trainable)

    def flat(self) -> Array:
        return np.concatenate([part.detach().ravel() for part in self.trainable], dtype=float)

    def weight_norm(self) -> float:
        return math.sqrt(sum(float(w.detach().double().square().sum()) for w in self.penalised))

    def named(self) -> dict[str, Array]:
        return {name: part.numpy().copy() for name, part in self.module.state_dict().items()}

    def packed(self) -> Array:
        return np.concatenate([part.ravel() for part in self.named().values()], dtype=float)

    def set_packed(self, values: Array) -> None:
        parts = self.module.state_dict().values()
        pieces = torch.tensor(values).split([part.numel() for part in parts])
        for part, piece in zip(parts, pieces, strict=True):
            part.copy_(piece.view_as(part))

    def tensor(self, x: Array) -> torch.Tensor:
        """A copy of the rows, which a module may change in place. Bytes stand for 0 to 1."""
        rows = torch.tensor(x, dtype=self._dtype).reshape(len(x), *self._row_shape)
        return rows / 255 if x.dtype == np.uint8 else rows

    def forward(self, x: Array) -> torch.Tensor:
        outputs: torch.Tensor = self.module(self.tensor(x))
        return outputs.reshape(len(x), -1)

    def logits(self, x: Array) -> Array:
        with torch.no_grad():
            pieces = [self.forward(x[block]).detach() for block in blocks(len(x), BLOCK_ROWS)]
        return np.concatenate(pieces, dtype=float)

    def kernel(self, x: Array, x2: Array | None = None) -> Array:
        exact, outputs = self.copy(torch.float64), self.logits(x[:1]).size
        kernel = np.empty((len(x) * outputs, len(x if x2 is None else x2) * outputs))
        rows = JACOBIAN_NUMBERS // (outputs * self.parameter_count)
        with np.errstate(over="ignore", invalid="ignore"):
            fill_by_tiles(kernel, x, x2, rows, exact._jacobian, lambda top, side: top @ side.T)
        return kernel

    def along_weights(self, x: Array) -> Array:
        exact, weights = self.copy(torch.float64), self.flat()
        return np.array([exact._jacobian(row[None]) @ weights for row in x])

    def _jacobian(self, x: Array) -> Array:
        """(rows × outputs) × parameters, by plain backward passes, which every module allows."""
        parameters, count = self.trainable, self.parameter_count
        jacobian = np.empty((len(x), self.logits(x[:1]).size, count))
        with torch.enable_grad():
            for row, gradients in zip(x, torch.from_numpy(jacobian), strict=True):
                for output, gradient in zip(self.forward(row[None])[0], gradients, strict=True):
                    parts = torch.autograd.grad(
                        output, parameters, retain_graph=True, materialize_grads=True
                    )
                    torch.cat([part.ravel() for part in parts], out=gradient)
        return jacobian.reshape(-1, count)


@contextmanager
def drawing_from(generator: torch.Generator) -> Iterator[None]:
    """Modules draw from PyTorch's one global stream, so a run's own takes its place a while."""
    callers = torch.get_rng_state()
    torch.set_rng_state(generator.get_state())
    try:
        yield
    finally:
        generator.set_state(torch.get_rng_state())
        torch.set_rng_state(callers)


class ModuleTrainer:
    """Gradient descent on a module, with the engine's costs, penalties and optimisers."""

    def __init__(
        self,
        network: ModuleNetwork,
        setup: Setup,
        generator: torch.Generator,
        training: Training,
        parts: Parts,
    ) -> None:
        self.network = network
        self.settled = network.copy()
        self.epoch = 0
        self.seconds = 0.0
        self._setup, self._generator = setup, generator
        self._parts, self._count = parts, len(parts["train"][1])
        self._weights = {
            name: row_weights(training, parts["train"][1], y) for name, (_, y) in parts.items()
        }
        self._trainable, self._penalised = network.trainable, network.penalised
        self._order = np.arange(self._count)
        self._place = 0
        self._training = training
        self._use(self._training.optimizer)

    @property
    def between_epochs(self) -> bool:
        return self._place == 0

    def restarted(self, network: ModuleNetwork, training: Training, parts: Parts) -> Self:
        generator = torch.Generator().manual_seed(self._setup.spec.seed)
        return type(self)(network, self._setup, generator, training, parts)

    def configure(self, training: Training) -> None:
        self._training = training

    def _use(self, optimizer: Optimizer) -> None:
        self._optimizer_name, self._optimizer = optimizer, OPTIMIZERS[optimizer](self._trainable)

    def descend(self, until: int, deadline: float) -> None:
        started = now = time.perf_counter()
        self.network.module.train()
        with drawing_from(self._generator), torch.enable_grad():
            while self.epoch < until:
                self._step(self._next_batch())
                if (now := time.perf_counter()) >= deadline:
                    break
        self.network.module.eval()
        self.seconds += now - started

    def _next_batch(self) -> Array:
        count, size = self._count, self._training.batch_size
        size = count if size == "full" else size
        if self._place == 0 and size < count:
            self._order = torch.randperm(count).numpy()
        batch = self._order[self._place : self._place + size]
        self._place += len(batch)
        if self._place == count:
            self.epoch, self._place = self.epoch + 1, 0
        return batch

    def _step(self, batch: Array) -> None:
        l1, l2, count = self._training.l1, self._training.l2, self._count
        z = self.network.forward(self._parts["train"][0][batch])
        cost = self._mean_cost(z, "train", batch)
        if l1:
            cost = cost + l1 / count * sum(w.abs().sum() for w in self._penalised)
        if l2:
            cost = cost + l2 / (2 * count) * sum(w.square().sum() for w in self._penalised)
        if self._optimizer_name != self._training.optimizer:
            self._use(self._training.optimizer)
        self._optimizer.param_groups[0]["lr"] = self._training.learning_rate
        self._optimizer.zero_grad()
        torch.autograd.backward(cost)
        self._optimizer.step()

    def _mean_cost(self, z: torch.Tensor, part: str, rows: Array | slice) -> torch.Tensor:
        targets = torch.tensor(self._setup.targets(self._parts[part][1][rows]), dtype=z.dtype)
        costs = COSTS[self._setup.objective](z, targets).reshape(len(z), -1)
        if (weights := self._weights[part]) is not None:
            costs = costs * torch.tensor(weights[rows, None], dtype=z.dtype)
        return costs.sum() / len(z)

    def score(self, part: str) -> dict[str, float]:
        x, y = self._parts[part]
        logits = self.network.logits(x)
        cost = float(self._mean_cost(torch.from_numpy(logits), part, slice(None)))
        if self._setup.objective == Objective.QUADRATIC:
            return {"cost": cost, "mse": 2 * cost / self._setup.outputs}
        return {"cost": cost, "accuracy": accuracy(self._setup, logits, y)}

    def settle(self) -> bool:
        sound = all(parameter.isfinite().all() for parameter in self._trainable)
        if sound:
            self.settled.module.load_state_dict(self.network.module.state_dict())
        return sound

    def edit(self, edits: Iterable[WeightEdit]) -> None:
        raise Refusal("A custom network's weights cannot be edited.", "changes")

    def save(self) -> dict[str, Array]:
        return {
            "parameters": self.network.packed(),
            "settled": self.settled.packed(),
            "progress": np.array([self.epoch, list(OPTIMIZERS).index(self._optimizer_name)]),
            "order": self._order,
            "generator": self._generator.get_state().numpy(),
        } | {
            f"optimizer.{index}.{name}": value.numpy().copy()
            for index, state in self._optimizer.state_dict()["state"].items()
            for name, value in state.items()
        }

    def load(self, saved: Mapping[str, Array]) -> None:
        self.network.set_packed(saved["parameters"])
        self.settled.set_packed(saved["settled"])
        self.epoch, optimizer = saved["progress"].tolist()
        self._order, self._place = saved["order"], 0
        self._generator.set_state(torch.tensor(saved["generator"]))
        self._use(list(OPTIMIZERS)[optimizer])
        for key in (key for key in saved if key.startswith("optimizer.")):
            _, index, name = key.split(".")
            self._optimizer.state[self._trainable[int(index)]][name] = torch.tensor(saved[key])


@dataclass(frozen=True, eq=False)
class TorchBackend:
    """`make` takes a width. `row_shape` is that of one row as the module takes it."""

    make: Callable[[int], Any]
    row_shape: tuple[int, ...]
    width: int | None = None  # one that the job uses, at which a result notes the module's layers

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

    @property
    def marks(self) -> Json:
        return {"custom_network": {"row_shape": self.row_shape, "layers": self.layers}}

    @cached_property
    def layers(self) -> list[str]:
        """The names of the module's classes, by which to know it again."""
        with drawing_from(torch.Generator()):
            module = self.make(self.width) if self.width else None
        parts = module.modules() if isinstance(module, torch.nn.Module) else ()
        return [type(part).__name__ for part in parts]

    def described(self, model: Model) -> None:
        """The spec's one layer only carries the width."""

    def trainer(self, setup: Setup) -> ModuleTrainer:
        generator = torch.Generator().manual_seed(setup.spec.seed)
        with drawing_from(generator):
            network = self._network(setup.spec, setup.inputs)
            _try_out(network, setup)
        return ModuleTrainer(network, setup, generator, setup.spec.training, parts_of(setup))

    def restore(
        self, spec: TrainSpec, inputs: int, outputs: int, weights: Mapping[str, Array]
    ) -> ModuleNetwork:
        with drawing_from(torch.Generator().manual_seed(spec.seed)):
            network = self._network(spec, inputs)
        try:
            network.module.load_state_dict({k: torch.tensor(v) for k, v in weights.items()})
        except RuntimeError as error:
            raise Refusal(f"This is not the network that was saved. {error}", "network") from None
        return network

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


def _unpacked(make: bytes, row_shape: tuple[int, ...]) -> TorchBackend:
    return TorchBackend(cloudpickle.loads(make), row_shape)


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
