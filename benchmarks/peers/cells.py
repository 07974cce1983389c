"""A sweep's cells as a peer's user would run them, inside a process that has one core."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from benchmarks.peers import with_jax, with_torch
from benchmarks.peers.work import Work
from descentlab.experiments.measures import curve_epochs


class Outcome(NamedTuple):
    train_cost: float
    compile_seconds: float


_compiled: dict[int, Callable[..., Any]] = {}


def _jax_function(work: Work) -> Callable[..., Any]:
    """Full-batch training, scored at the same log-spaced epochs as ours."""
    cost, step = with_jax.cost_function(work), with_jax.step_function(work)

    def run(parameters: Any, parts: Any) -> Any:
        def stretch(state: Any, epochs: Any) -> Any:
            state = jax.lax.fori_loop(0, epochs, lambda _, state: step(state, *parts[0]), state)
            return state, [cost(state[0], *part) for part in parts]

        state = (parameters, with_jax.optimiser_for(work).init(parameters))
        return jax.lax.scan(stretch, state, np.diff(curve_epochs(work.training.epochs)))[1]

    return run


def with_jax_compiled_once(work: Work) -> Outcome:
    arguments = (with_jax.parameters_of(work), work.parts)
    size, started = work.start.parameter_count, time.perf_counter()
    if size not in _compiled:
        _compiled[size] = jax.jit(_jax_function(work)).lower(*arguments).compile()
    seconds = time.perf_counter() - started
    train_costs, *_ = _compiled[size](*arguments)
    return Outcome(float(np.asarray(train_costs)[-1]), seconds)


def with_torch_unscored(work: Work) -> Outcome:
    weights = with_torch.prepare(Work(work.name, work.setup))()
    return Outcome(work.cost_of(weights()), 0)


RUNNERS = {"JAX": with_jax_compiled_once, "PyTorch": with_torch_unscored}
