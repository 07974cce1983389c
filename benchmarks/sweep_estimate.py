"""Sweeps through a server: the estimate against the time taken, and what a cell costs to manage.

CPU seconds are those of the server and all its workers. The last rows hardly train, so they show
the time outside the engine, and how it grows with ten times the cells.
"""

import psutil

from benchmarks.presets import own_server, run_on
from descentlab.content.presets import PRESETS
from descentlab.wire import Json

DIGITS = {"source": "mnist_sample"}
WIDE = {"width": [64, 256]}
UNTRAINED = {"training": {"epochs": 1}, "axes": {"width": list(range(1, 21))}}
SWEEPS: dict[str, Json] = {
    "Spiral, small batches": {"training": {"epochs": 1000, "batch_size": 8}},
    "Spiral, wide": {"axes": WIDE, "training": {"epochs": 100}},
    "Digits": {"data": DIGITS, "axes": WIDE, "training": {"epochs": 10}, "trials": 3},
    "Random features": PRESETS["double-descent-spiral"].spec,
    "Auto MPG, with kernels": {**PRESETS["auto-mpg-full"].spec, "axes": WIDE, "trials": 3},
    "Few tiny cells": {**UNTRAINED, "trials": 20},
    "Many tiny cells": {**UNTRAINED, "trials": 200},
}


def cpu_seconds(pid: int) -> float:
    server = psutil.Process(pid)
    return float(sum(sum(process.cpu_times()[:2]) for process in (server, *server.children())))


def main() -> None:
    print("| Sweep | Cells | Estimate, s | Took, s | Estimate, CPU s | CPU s | CPU ms a cell |")
    print("|---|---|---|---|---|---|---|")
    with own_server() as (server, pid):
        for name, settings in SWEEPS.items():
            spec = {"kind": "sweep", **settings}
            run_on(server, {**spec, "trials": 1})  # loads what the workers need
            estimate, before = server.post("estimate", json=spec).json(), cpu_seconds(pid)
            seconds, _ = run_on(server, spec)
            used, cells = cpu_seconds(pid) - before, estimate["cells"]
            print(
                f"| {name} | {cells:,} | {estimate['seconds']:.1f} | {seconds:.1f} "
                f"| {estimate['cpu_seconds']:.1f} | {used:.1f} | {1000 * used / cells:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
