"""The tangent kernel's speed and memory, and the time of the `ntk-lazy` preset.

Usage: python -m benchmarks.kernel. PyTorch's Jacobian needs about 5 GB of memory.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descentlab.data.library import MemoryLibrary
from descentlab.data.samples import Array
from descentlab.engine.network import Network
from descentlab.experiments.setup import resolve
from descentlab.experiments.trainers import starting_network
from descentlab.spec.ntk import MAX_KERNEL_SIZE
from descentlab.spec.train import TrainSpec
from descentlab.tangent.empirical import differentiable, empirical_kernel
from descentlab.tangent.predictors import Linearisation

TARGET_SPEED_UP, TARGET_GB, TARGET_SECONDS = 300, 2, 20


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    value: Any


def timed(work: Callable[[], Any], rounds: int = 1) -> Timed:
    """Medians, and the last round's value."""
    walls, cpus = [], []
    for _ in range(rounds):
        wall, cpu = time.perf_counter(), time.process_time()
        value = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return Timed(median(walls), median(cpus), value)


def row(work: str, taken: Timed, outcome: str) -> None:
    print(f"| {work} | {taken.seconds:.3g} | {taken.cpu_seconds:.3g} | {outcome} |", flush=True)


def relu_network(width: int, data: dict[str, Any]) -> tuple[Network, Array, Array]:
    model = {"hidden": [width, width], "activation": "relu", "init": "uniform"}
    spec = TrainSpec.parse({"data": data, "model": model, "training": {"dtype": "float64"}})
    setup = resolve(spec, MemoryLibrary())
    return starting_network(setup), setup.data.train.x, setup.data.train.y


def jacobian_product(network: Network, x: Array) -> Array:
    """The Jacobian contraction of PyTorch's tutorial on tangent kernels."""
    import torch

    torch.set_num_threads(1)
    layers = [(torch.tensor(layer.weight), torch.tensor(layer.bias)) for layer in network.layers]

    def output(layers: Any, a: Any) -> Any:
        for weight, bias in layers[:-1]:
            a = torch.relu(torch.nn.functional.linear(a, weight, bias))
        return torch.nn.functional.linear(a, *layers[-1])

    jacobian = torch.func.vmap(torch.func.jacrev(output), (None, 0))(layers, torch.tensor(x))
    pieces = (piece.flatten(1) for layer in jacobian for piece in layer)
    return np.asarray(sum(piece @ piece.T for piece in pieces))


def beats_the_jacobian() -> bool:
    network, x, _ = relu_network(1300, {"source": "auto_mpg"})
    with threadpool_limits(1):
        ours = timed(lambda: empirical_kernel(network, x), rounds=21)
        theirs = timed(lambda: jacobian_product(network, x), rounds=3)
    apart = np.abs(ours.value - theirs.value).max() / np.abs(theirs.value).max()
    speed_up, by_cpu = theirs.seconds / ours.seconds, theirs.cpu_seconds / ours.cpu_seconds
    work = f"Kernel of {len(x)} rows, width 1,300, one core"
    row(f"{work}: `torch.func`", theirs, f"agrees to {apart:.0e}")
    row(f"{work}: Descent Lab", ours, f"{speed_up:.0f}× as fast ({by_cpu:.0f}× by CPU time)")
    return bool(speed_up >= TARGET_SPEED_UP and apart < 1e-10)


def fits_in_memory() -> bool:
    data = {"source": "bumps", "samples": MAX_KERNEL_SIZE, "test_fraction": 0}
    network, x, y = relu_network(1024, data)
    stages: dict[str, Callable[[], Any]] = {
        "Kernel": lambda: empirical_kernel(network, x).shape,
        "Kernel and predictors": lambda: Linearisation(differentiable(network), x, y).predict(x),
    }
    for name, stage in stages.items():
        with threadpool_limits(1):
            taken = timed(stage)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        row(f"{name} of {len(x):,} rows, width 1,024, one core", taken, f"peak {peak:.2f} GB")
    return peak < TARGET_GB


def lazy_preset_is_quick() -> bool:
    import descentlab

    taken = timed(lambda: descentlab.run("ntk-lazy", workers=2, progress=False))
    row("`ntk-lazy`, two cores", taken, f"the gap's slope is {taken.value.slopes['gap']:.2f}")
    return taken.seconds < TARGET_SECONDS


def main() -> None:
    print("| Work | Seconds | CPU seconds | Outcome |\n|---|---|---|---|", flush=True)
    missed = []
    for check in (beats_the_jacobian, fits_in_memory, lazy_preset_is_quick):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            if not fresh.submit(check).result():
                missed.append(check.__name__)
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
