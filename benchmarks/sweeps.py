"""Whole sweeps on two cores, against scripts that keep a peer's process busy on each core."""

import argparse
import importlib
import multiprocessing
import statistics
import time
from typing import Any

import descentlab
from benchmarks.cores import pin_to, usable_cores
from benchmarks.peers.work import Work
from descentlab.content.presets import PRESETS
from descentlab.data.library import MemoryLibrary
from descentlab.engine.warmup import warm_up
from descentlab.experiments.setup import resolve
from descentlab.spec.sweep import SweepSpec
from descentlab.spec.train import TrainSpec

# From this width on, both processes share a width's cells. Below it, only one compiles it.
SHARED_WIDTH = 100


def _start_worker(cores: Any, ready: Any) -> None:
    pin_to(cores.get())
    importlib.import_module("benchmarks.peers.cells")
    ready.wait()


def _run_cells(peer: str, specs: list[TrainSpec]) -> list[tuple[float, float]]:
    from benchmarks.peers.cells import RUNNERS

    return [RUNNERS[peer](Work("", resolve(spec, MemoryLibrary()), True)) for spec in specs]


def _width(spec: TrainSpec) -> int:
    return spec.model.layers[0].units


def _batches(sweep: SweepSpec) -> list[list[TrainSpec]]:
    """The widest first."""
    points = [sweep.point(number) for number in range(sweep.point_count)]
    specs = [sweep.train_spec(at, trial) for at in points for trial in range(sweep.trials)]
    batches = []
    for width in sorted(set(map(_width, specs)), reverse=True):
        alike = [spec for spec in specs if _width(spec) == width]
        batches += [[spec] for spec in alike] if width >= SHARED_WIDTH else [alike]
    return batches


def time_peer(peer: str, sweep: SweepSpec) -> tuple[float, float, float]:
    """Seconds, those of them spent compiling, and the median final cost. Imports are not timed."""
    context = multiprocessing.get_context("spawn")
    cores, ready = context.Queue(), context.Barrier(3)
    for core in usable_cores():
        cores.put(core)
    with context.Pool(2, _start_worker, (cores, ready)) as pool:
        ready.wait()
        started = time.perf_counter()
        done = pool.starmap(_run_cells, [(peer, batch) for batch in _batches(sweep)], chunksize=1)
        seconds = time.perf_counter() - started
    costs, compiling = zip(*(outcome for batch in done for outcome in batch), strict=True)
    return seconds, sum(compiling) / 2, statistics.median(costs)


def race(name: str, peers: list[str], **settings: Any) -> None:
    spec = PRESETS[name].spec | settings
    started = time.perf_counter()
    cells = descentlab.run(spec, progress=False)["cells"]
    ours = time.perf_counter() - started
    cost = statistics.median(cell["metrics"]["train_cost"] for cell in cells)
    for peer in peers:
        seconds, compiling, peer_cost = time_peer(peer, SweepSpec.parse(spec))
        print(
            f"| `{name}`, {len(cells)} cells | {ours:.1f} s ({cost:.3g}) "
            f"| {peer}, {seconds:.1f} s ({peer_cost:.3g}) | {compiling:.1f} s "
            f"| {seconds / ours:.1f}× | {(seconds - compiling) / ours:.1f}× |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2, help="for auto-mpg-full")
    trials = parser.parse_args().trials
    pin_to(*usable_cores()[:2])
    warm_up()
    print("Wall time (median final training cost)\n")
    print("| Sweep | Descent Lab | Peer | Of that, compiling | Speed-up | Without compiling |")
    print("|---" * 6 + "|")
    race("double-descent-width", ["JAX"])
    race("auto-mpg-full", ["JAX", "PyTorch"], trials=trials, kernel_predictors=[])


if __name__ == "__main__":
    main()
