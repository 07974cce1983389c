"""The engine alone: its share of the core's peak, idle cores, frames, and growth with the work."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import descentlab
from benchmarks.peers import with_descentlab, workloads
from descentlab.data.library import MemoryLibrary
from descentlab.data.samples import Array
from descentlab.engine.cores import MOST_HELPERS, limit_spare_cores, spare_cores
from descentlab.engine.warmup import warm_up
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.experiments.views.frames import SURFACE_SIDE, Grid, frame
from descentlab.spec.train import TrainSpec


def seconds(call: Callable[[], object], turns: int = 5, enough: float = 3) -> float:
    taken: list[float] = []
    while len(taken) < turns and sum(taken) < enough:
        started = time.perf_counter()
        call()
        taken.append(time.perf_counter() - started)
    return statistics.median(taken)


def share_of_peak() -> None:
    square = np.ones((2000, 2000), np.float32)
    peak = 2 * len(square) ** 3 / seconds(lambda: square @ square)
    print(f"\nAuto MPG against `sgemm`, which reaches {peak / 1e9:.0f} GFLOP/s on one core\n")
    print("| Work | GFLOP/s, counted as if dense | Share | With idle cores |\n|---|---|---|---|")
    for work in workloads.auto_mpg():
        first, *rest = (layer.weight.size for layer in work.start.layers)
        # Three products a layer, but no δ goes below the first.
        operations = 2 * len(work.x) * (2 * first + 3 * sum(rest)) * work.training.epochs
        train = with_descentlab.prepare(work)
        limit_spare_cores(0)
        alone = seconds(train)
        limit_spare_cores(MOST_HELPERS)
        gain = f"{alone / seconds(train):.2f}× on {1 + spare_cores()}"
        rate = operations / alone
        print(f"| {work.name} | {rate / 1e9:.0f} | {rate / peak:.0%} | {gain} |", flush=True)


def _numpy_forward(x: Array, layers: list[tuple[Array, Array]]) -> Array:
    for weight, bias in layers[:-1]:
        x = np.tanh(x @ weight + bias)
    return np.asarray(1 / (1 + np.exp(-(x @ layers[-1][0] + layers[-1][1]))))


def frames() -> None:
    run = Run(resolve(TrainSpec.parse({"model": {"hidden": [8, 8, 8]}}), MemoryLibrary()))
    run.advance(50)
    grid = Grid.of(run.setup.data)
    assert grid
    ours = seconds(partial(frame, run, units=True), 500)
    print(f"\nA whole frame of 2-8-8-8-1 takes {1000 * ours:.2f} ms\n")
    print("| NumPy's forward pass on the surface's grid | Time | Speed-up |\n|---|---|---|")
    for dtype in ("float64", "float32"):
        layers = [
            (layer.weight.T.astype(dtype), layer.bias.astype(dtype))
            for layer in run.model.network.layers
        ]
        x = grid.inputs(SURFACE_SIDE).astype(dtype)
        theirs = seconds(partial(_numpy_forward, x, layers), 500)
        print(f"| {dtype} | {1000 * theirs:.2f} ms | {theirs / ours:.1f}× |")


def _peak_bytes(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def growth() -> None:
    def sweep(trials: int) -> dict[str, Any]:
        return {"kind": "sweep", "axes": {"width": [2, 4, 8, 16, 32]}, "trials": trials}

    jobs: dict[str, tuple[int, Callable[[int], dict[str, Any]]]] = {
        "rows": (20_000, lambda rows: {"data": {"samples": rows}, "training": {"epochs": 50}}),
        "epochs": (2000, lambda epochs: {"training": {"epochs": epochs}}),
        "cells": (50, lambda cells: sweep(cells // 5)),
    }
    print("\n| Ten times the | From | Time | Peak memory |\n|---|---|---|---|")
    for name, (size, spec) in jobs.items():
        small, large = (
            partial(descentlab.run, {"kind": "train"} | spec(count), progress=False)
            for count in (size, 10 * size)
        )
        longer, larger = seconds(large) / seconds(small), _peak_bytes(large) / _peak_bytes(small)
        print(f"| {name} | {size:,} | {longer:.1f}× | {larger:.1f}× |", flush=True)


def main() -> None:
    warm_up()
    with threadpool_limits(1):
        share_of_peak()
        frames()
    growth()


if __name__ == "__main__":
    main()
