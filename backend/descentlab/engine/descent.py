"""Gradient descent on one network: the optimiser's state, and the calls into the kernels."""

import math
import time
from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from descentlab.engine import kernels
from descentlab.engine.costs import Objective, row_weights
from descentlab.engine.network import Network
from descentlab.engine.optimizers import MEMORY_ROWS, MOMENTS, OPTIMIZERS
from descentlab.engine.simd.matrix import Array, padded_zeros
from descentlab.engine.simd.products import help_with_products
from descentlab.engine.simd.threads import HelperThreads
from descentlab.spec.model import WeightEdit
from descentlab.spec.training import Optimizer, Training

# Parameters × rows between looks at the clock: a millisecond or two.
WORK_PER_CALL = 20_000_000
WORTH_SHARING = 50_000_000  # parameters × rows in a block: about a millisecond
PROGRESS = ("epoch", "optimizer", "beta1_power", "beta2_power")


class Descent:
    """Trains `network` in place on the part of the data named `train`."""

    def __init__(
        self,
        network: Network,
        objective: Objective,
        training: Training,
        seed: int,
        parts: Mapping[str, tuple[Array, Array]],
    ) -> None:
        architecture = network.architecture
        self.network = network
        self.settled = network.copy()
        self.epoch = 0
        self.seconds = 0.0
        self._objective = int(objective)
        self._parts = {
            name: kernels.Examples(architecture, x, y, row_weights(training, parts["train"][1], y))
            for name, (x, y) in parts.items()
        }
        self._table = architecture.table.copy()  # its dropout is this run's own
        memory = padded_zeros(MEMORY_ROWS * architecture.length, architecture.dtype)
        self._memory = memory.reshape(MEMORY_ROWS, -1)
        self._no_logits = np.empty((0, 0), architecture.dtype)
        self.rows_per_call = max(1, WORK_PER_CALL // (architecture.length + 1000))
        capacity = min(architecture.block_rows, max(len(x) for x, _ in parts.values()))
        self._state = np.zeros(1, kernels.STATE)
        self._set(seed=seed, objective=self._objective, capacity=capacity)
        self._set(weights=architecture.weights_length)

        work = architecture.new_work(capacity)
        arrays, train = (self._table, network.parameters, work), self._parts["train"].record
        self._descend = partial(kernels.descend, *arrays, self._memory, train, self._state)
        self._evaluate = partial(kernels.evaluate, *arrays, capacity)
        batch = capacity if training.batch_size == "full" else training.batch_size
        if architecture.length * min(capacity, batch) > WORTH_SHARING:
            helpers = HelperThreads(help_with_products, work[capacity * architecture.row_work :])
            self._descend = partial(helpers.call, self._descend)
            self._evaluate = partial(helpers.call, self._evaluate)
        self._optimizer: Optimizer = "sgd"
        self.configure(training)

    def restarted(
        self, network: Network, training: Training, parts: Mapping[str, tuple[Array, Array]]
    ) -> "Descent":
        seed = int(self._state["seed"][0])
        return Descent(network, Objective(self._objective), training, seed, parts)

    def _set(self, **fields: float) -> None:
        for name, value in fields.items():
            self._state[name] = value

    @property
    def between_epochs(self) -> bool:
        return bool(self._state["row"][0] == 0)

    def configure(self, training: Training) -> None:
        """Take the live settings. Another optimiser starts with no memory, at its first step."""
        self._wanted_optimizer = training.optimizer
        rows = len(self._parts["train"].x)
        batch = rows if training.batch_size == "full" else min(training.batch_size, rows)
        self._set(batch=batch, learning_rate=training.learning_rate, l1=training.l1, l2=training.l2)
        self._table["dropout"] = [
            training.dropout if entry.dropout is None else entry.dropout
            for entry in self.network.architecture.entries
        ]

    def descend(self, until: int, deadline: float = math.inf) -> None:
        """Train until `until` epochs are complete, or `time.perf_counter()` passes `deadline`."""
        started = now = time.perf_counter()
        while self.epoch < until:
            if self._optimizer != self._wanted_optimizer:
                self._switch_optimizer()
            self.epoch = self._descend(until, self.rows_per_call)
            if (now := time.perf_counter()) >= deadline:
                break
        self.seconds += now - started

    def _switch_optimizer(self) -> None:
        self._optimizer = self._wanted_optimizer
        self._memory[MOMENTS:] = 0
        self._set(optimizer=list(OPTIMIZERS).index(self._optimizer), beta1_power=1, beta2_power=1)

    def score(self, part: str) -> dict[str, float]:
        """The mean `cost` on a part, and its `mse` or its `accuracy`."""
        examples = self._parts[part]
        cost, correct = self._evaluate(examples.record, self._objective, self._no_logits)
        rows = len(examples.x)
        if self._objective == Objective.QUADRATIC:
            return {"cost": cost / rows, "mse": 2 * cost / rows / self.network.architecture.outputs}
        return {"cost": cost / rows, "accuracy": correct / rows}

    def settle(self) -> bool:
        """Copy the network to `settled`, unless one of its parameters is not finite."""
        return kernels.copy_if_finite(self.settled.parameters, self.network.parameters)

    def edit(self, edits: Iterable[WeightEdit]) -> None:
        for edit in edits:
            layer = self.network.layers[edit.layer]
            if edit.input is None:
                layer.bias[edit.unit] = edit.value
            else:
                layer.weight[edit.unit, edit.input] = edit.value
        self.settle()

    def save(self) -> dict[str, Array]:
        """All that the next epoch depends on, besides the settings. Only between epochs."""
        occupied = self.network.architecture.occupied
        saved = {
            "parameters": self.network.packed(),
            "progress": np.array([self._state[name][0] for name in PROGRESS], np.float64),
        }
        for name, moment in self._moments():
            saved[name] = moment[occupied]
        if not np.array_equal(self.settled.parameters, self.network.parameters):
            saved["settled"] = self.settled.packed()
        return saved

    def load(self, saved: Mapping[str, Array]) -> None:
        self.network.set_packed(saved["parameters"])
        self.settled.set_packed(saved.get("settled", saved["parameters"]))
        self._set(row=0, **dict(zip(PROGRESS, saved["progress"], strict=True)))
        self.epoch = int(self._state["epoch"][0])
        self._optimizer = list(OPTIMIZERS)[self._state["optimizer"][0]]
        for name, moment in self._moments():
            moment[self.network.architecture.occupied] = saved[name]

    def _moments(self) -> Iterable[tuple[str, Array]]:
        return zip(OPTIMIZERS[self._optimizer].moments, self._memory[MOMENTS:], strict=False)
