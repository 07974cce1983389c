"""Gradient descent on a module, with the engine's costs, penalties and optimisers."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch.nn import functional

from descentlab.api.custom.network import ModuleNetwork
from descentlab.data.samples import Array
from descentlab.engine.codes import Objective
from descentlab.engine.optimizers import MOMENTUM
from descentlab.experiments.model import chosen_classes
from descentlab.experiments.resolve import Setup
from descentlab.spec.training import Training

# From z and y, summed over outputs and rows.
COSTS: dict[Objective, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    Objective.QUADRATIC: lambda z, y: functional.mse_loss(z, y, reduction="sum") / 2,
    Objective.SIGMOID_QUADRATIC: lambda z, y: COSTS[Objective.QUADRATIC](z.sigmoid(), y),
    Objective.BINARY_CROSS_ENTROPY: lambda z, y: functional.binary_cross_entropy_with_logits(
        z, y, reduction="sum"
    ),
    Objective.SOFTMAX_CROSS_ENTROPY: lambda z, y: functional.cross_entropy(z, y, reduction="sum"),
}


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
    """A `descentlab.experiments.trainer.Trainer`."""

    def __init__(self, network: ModuleNetwork, setup: Setup, generator: torch.Generator) -> None:
        self.network = network
        self.settled = network.copy()
        self.epoch = 0
        self.seconds = 0.0
        self._setup, self._generator = setup, generator
        self._rows = setup.data.train
        self._trainable, self._penalised = network.trainable, network.penalised
        self._order = np.arange(len(self._rows))
        self._place = 0
        self._training = setup.spec.training
        self._optimizer = self._new_optimizer(self._training)

    @property
    def between_epochs(self) -> bool:
        return self._place == 0

    def configure(self, training: Training) -> None:
        if training.optimizer != self._training.optimizer:
            self._optimizer = self._new_optimizer(training)
        self._optimizer.param_groups[0]["lr"] = training.learning_rate
        self._training = training

    def _new_optimizer(self, training: Training) -> torch.optim.Optimizer:
        if training.optimizer == "adam":
            return torch.optim.Adam(self._trainable, training.learning_rate)
        momentum = MOMENTUM * (training.optimizer == "momentum")
        return torch.optim.SGD(self._trainable, training.learning_rate, momentum)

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
        count, size = len(self._rows), self._training.batch_size
        size = count if size == "full" else size
        if self._place == 0 and size < count:
            self._order = torch.randperm(count).numpy()
        batch = self._order[self._place : self._place + size]
        self._place += len(batch)
        if self._place == count:
            self.epoch, self._place = self.epoch + 1, 0
        return batch

    def _step(self, batch: Array) -> None:
        l1, l2, count = self._training.l1, self._training.l2, len(self._rows)
        z = self.network.forward(self._rows.x[batch])
        cost = self._mean_cost(z, self._rows.y[batch])
        if l1:
            cost = cost + l1 / count * sum(w.abs().sum() for w in self._penalised)
        if l2:
            cost = cost + l2 / (2 * count) * sum(w.square().sum() for w in self._penalised)
        self._optimizer.zero_grad()
        torch.autograd.backward(cost)
        self._optimizer.step()

    def _mean_cost(self, z: torch.Tensor, y: Array) -> torch.Tensor:
        targets = torch.tensor(self._setup.targets(y), dtype=z.dtype)
        return COSTS[self._setup.objective](z, targets) / len(z)

    def score(self, part: str) -> tuple[float, float]:
        rows = self._setup.data.parts[part]
        logits = self.network.logits(rows.x)
        cost = float(self._mean_cost(torch.from_numpy(logits), rows.y))
        if self._setup.objective == Objective.QUADRATIC:
            return cost, 2 * cost / self._setup.outputs
        return cost, float((chosen_classes(logits) == rows.y).mean())

    def settle(self) -> bool:
        sound = all(parameter.isfinite().all() for parameter in self._trainable)
        if sound:
            self.settled.module.load_state_dict(self.network.module.state_dict())
        return sound
