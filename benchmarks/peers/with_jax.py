"""JAX's turn: the whole run is one compiled scan, with the shuffles made ahead by NumPy."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.peers.work import Train, Work
from descentlab.engine.costs import Objective

jax.config.update("jax_enable_x64", True)

ACTIVATIONS = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "leaky_relu": jax.nn.leaky_relu,
    "gelu": lambda z: jax.nn.gelu(z, approximate=False),
    "erf": jax.scipy.special.erf,
    "sine": jnp.sin,
    "linear": lambda z: z,
}
COSTS = {
    Objective.QUADRATIC: optax.l2_loss,
    Objective.SIGMOID_QUADRATIC: lambda z, y: optax.l2_loss(jax.nn.sigmoid(z), y),
    Objective.BINARY_CROSS_ENTROPY: optax.sigmoid_binary_cross_entropy,
    Objective.SOFTMAX_CROSS_ENTROPY: optax.softmax_cross_entropy,
}


def _normalised(z: Any, layer: dict[str, Any]) -> Any:
    if "gain" not in layer:
        return z
    return jax.nn.standardize(z, epsilon=1e-5) * layer["gain"] + layer["shift"]


def turned(weights: Any) -> Any:
    """Between outputs × inputs and the inputs × outputs that JAX's libraries use."""
    return jax.tree.map(lambda array: array.T, weights)


def parameters_of(work: Work) -> Any:
    return jax.device_put(turned(work.start.weights()))


def cost_function(work: Work) -> Callable[..., Any]:
    hidden, dropout = work.setup.spec.model.layers, work.training.dropout

    def cost(parameters: Any, x: Any, y: Any, key: Any = None) -> Any:
        a = _normalised(x, parameters.get("input_norm", {}))
        *inner, last = parameters["layers"]
        for index, (layer, settings) in enumerate(zip(inner, hidden, strict=True)):
            z = _normalised(a @ layer["weight"] + layer["bias"], layer)
            a = ACTIVATIONS[str(settings.activation)](z)
            if dropout and key is not None:
                kept = jax.random.uniform(jax.random.fold_in(key, index), a.shape, "float32")
                a = jnp.where(kept >= dropout, a / (1 - dropout), 0)
        return COSTS[work.setup.objective](a @ last["weight"] + last["bias"], y).sum() / len(x)

    return cost


def optimiser_for(work: Work) -> Any:
    training = work.training
    if training.optimizer == "adam":
        return optax.adam(training.learning_rate)
    return optax.sgd(training.learning_rate, 0.9 if training.optimizer == "momentum" else None)


def step_function(work: Work) -> Callable[..., Any]:
    """One update of the state, which is the parameters and the optimiser's memory."""
    gradient, optimiser = jax.grad(cost_function(work)), optimiser_for(work)

    def step(state: Any, x: Any, y: Any, key: Any = None) -> Any:
        parameters, memory = state
        updates, memory = optimiser.update(gradient(parameters, x, y, key), memory)
        return optax.apply_updates(parameters, updates), memory

    return step


def prepare(work: Work) -> Train:
    cost, step = cost_function(work), step_function(work)
    rows, epochs = len(work.x), work.training.epochs
    steps = epochs * rows // work.batch

    def run(parameters: Any, parts: Any, batches: Any) -> Any:
        x, y = parts[0]

        def on_batch(state: Any, taken: Any) -> Any:
            index, key = taken
            return step(state, *((x, y) if index is None else (x[index], y[index])), key), None

        def scored_epoch(state: Any, taken: Any) -> Any:
            state, _ = jax.lax.scan(on_batch, state, taken, length=steps // epochs)
            return state, [cost(state[0], *part) for part in parts]

        keys = jax.random.split(jax.random.key(0), steps) if work.training.dropout else None
        state, taken = (parameters, optimiser_for(work).init(parameters)), (batches, keys)
        if not work.scored:
            return jax.lax.scan(on_batch, state, taken, length=steps)
        taken = jax.tree.map(lambda array: array.reshape(epochs, -1, *array.shape[1:]), taken)
        return jax.lax.scan(scored_epoch, state, taken, length=epochs)

    def shuffled() -> Any:
        if work.batch == rows:
            return None
        order = np.tile(np.arange(rows, dtype=np.int32), (epochs, 1))
        return np.random.default_rng(0).permuted(order, axis=1).reshape(steps, work.batch)

    held = (parameters_of(work), jax.device_put(work.parts))
    compiled = jax.jit(run).lower(*held, shuffled()).compile()

    def train() -> Callable[[], dict[str, Any]]:
        (parameters, _), _ = jax.block_until_ready(compiled(*held, shuffled()))
        return lambda: turned(parameters)

    return train
