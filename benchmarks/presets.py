"""The four quick double descent presets: their time through a server, or how surely they work.

With --seeds, each preset is run for that many seeds on one core, which takes some minutes.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median
from typing import Annotated

import httpx
import typer
from threadpoolctl import threadpool_limits

from benchmarks.serving import running_server
from descentlab.content.presets import PRESETS
from descentlab.data.library import MemoryLibrary
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.experiments.sweep.verdict import PEAK
from descentlab.spec.sweep import SweepSpec
from descentlab.wire import Json

FIRST_SEED = 1000  # far from the seeds on which the presets were designed
REPEATS = 3


def peaks_between(low: int, high: int, curve: Json) -> bool:
    verdict = curve["verdict"]
    return bool(verdict["outcome"] == PEAK and low <= verdict["peak"]["x"] <= high)


def descends_twice(low: int, high: int, curve: Json) -> bool:
    """The peak lies in this range, and the error fell before it rose."""
    return peaks_between(low, high, curve) and curve["verdict"]["dip"]["x"] > curve["x"][0]


EFFECTS: dict[str, tuple[str, Callable[[Sequence[Json]], bool]]] = {
    "double-descent-width": (
        "a fall, then a peak at a width of 6 to 32",
        lambda curves: descends_twice(6, 32, curves[0]),
    ),
    "double-descent-samples": (
        "a peak at 80 to 125 rows, and none with ridge",
        lambda curves: (
            peaks_between(80, 125, curves[0]) and curves[1]["verdict"]["outcome"] != PEAK
        ),
    ),
    "double-descent-spiral": (
        "a fall, then a peak at 100 to 250 features",
        lambda curves: descends_twice(100, 250, curves[0]),
    ),
    "double-descent-epochs": (
        "a fall, then a peak at epoch 100 to 3,000",
        lambda curves: descends_twice(100, 3000, curves[0]),
    ),
}


def curves_of(name: str, seed: int) -> list[Json]:
    spec = SweepSpec.parse({**PRESETS[name].spec, "seed": seed})
    study = SweepStudy(spec, MemoryLibrary()).resolved()
    return list(study.summary(list(map(study.run_cell, range(spec.cell_count))))["summaries"])


def count_effects(seeds: range) -> None:
    print(f"| Preset | Effect | Of seeds {seeds[0]} to {seeds[-1]} | Missed at | Peaks at |")
    print("|---|---|---|---|---|")
    for name, (effect, shows) in EFFECTS.items():
        with threadpool_limits(1):
            found = {seed: curves_of(name, seed) for seed in seeds}
        missed = [str(seed) for seed in seeds if not shows(found[seed])]
        verdicts = [curves[0]["verdict"] for curves in found.values()]
        tops = [verdict["peak"]["x"] for verdict in verdicts if verdict["outcome"] == PEAK]
        print(
            f"| `{name}` | {effect} | {len(seeds) - len(missed)} | {', '.join(missed)} "
            f"| {min(tops, default='')} to {max(tops, default='')} |",
            flush=True,
        )


def run_on(server: httpx.Client, spec: Json) -> tuple[float, Json]:
    """The seconds from submitting a sweep to holding its result, and that result."""
    start = time.perf_counter()
    job = server.post("jobs", json=spec).raise_for_status().json()
    while job["status"] in ("queued", "running"):
        time.sleep(0.05)
        job = server.get(f"jobs/{job['id']}").json()
    assert job["status"] == "done", job["error"]
    result = server.get(f"jobs/{job['id']}/result").json()
    return time.perf_counter() - start, result


@contextmanager
def own_server() -> Iterator[tuple[httpx.Client, int]]:
    """A client of a new server whose kernels are compiled, and that server's process id."""
    with (
        running_server() as served,
        httpx.Client(base_url=f"{served.url}api", timeout=None, trust_env=False) as server,
    ):
        run_on(server, {"kind": "train"})
        yield server, served.pid


def time_presets() -> None:
    print("| Preset | Cells | Estimate, s | First run, s | Later runs, s | Verdict |")
    print("|---|---|---|---|---|---|")
    with own_server() as (server, _):
        for name in EFFECTS:
            spec = PRESETS[name].spec
            estimate = server.post("estimate", json=spec).json()
            first, result = run_on(server, spec)
            later = median(run_on(server, spec)[0] for _ in range(REPEATS))
            print(
                f"| `{name}` | {estimate['cells']} | {estimate['seconds']:.1f} | {first:.1f} "
                f"| {later:.1f} | {result['verdict']['outcome']} |",
                flush=True,
            )


def main(
    seeds: Annotated[int, typer.Option(help="Count the seeds that show each effect.")] = 0,
) -> None:
    if seeds:
        count_effects(range(FIRST_SEED, FIRST_SEED + seeds))
    else:
        time_presets()


if __name__ == "__main__":
    typer.run(main)
