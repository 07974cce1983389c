"""Take turns on a piece of work, and report medians."""

import statistics
import time
from collections.abc import Iterable

from benchmarks.peers import with_descentlab, with_jax, with_sklearn, with_torch
from benchmarks.peers.work import Contender, Work

OURS = "Descent Lab"
CONTENDERS: dict[str, Contender] = {
    OURS: with_descentlab.prepare,
    "JAX": with_jax.prepare,
    "PyTorch": with_torch.prepare,
    "scikit-learn": with_sklearn.prepare,
}
PEERS = ("JAX", "PyTorch", "scikit-learn")
ROUNDS = 5
ENOUGH_SECONDS = 3  # a contender takes no more turns once it has used this much


def race(work: Work, peers: Iterable[str]) -> float:
    """Print a row of the table, and give how many times faster than the fastest peer we were."""
    trains, ready = {}, {}
    for name, prepare in CONTENDERS.items():
        started = time.perf_counter()
        if name in (OURS, *peers) and (train := prepare(work)):
            trains[name], ready[name] = train, time.perf_counter() - started
    turns: dict[str, list[float]] = {name: [] for name in trains}
    costs = {}
    for _ in range(ROUNDS):
        for name, train in trains.items():
            if sum(turns[name]) < ENOUGH_SECONDS:
                started = time.perf_counter()
                weights = train()
                turns[name].append(time.perf_counter() - started)
                costs[name] = work.cost_of(weights())

    epoch = {name: 1000 * statistics.median(turns[name]) / work.training.epochs for name in turns}
    ratio = min(epoch[name] for name in epoch if name != OURS) / epoch[OURS]
    cells = [
        f"{epoch[name]:.3g} ({costs[name]:.3g})" if name in epoch else "–" for name in CONTENDERS
    ]
    compiling = f"{ready['JAX']:.1f} s" if "JAX" in ready else "–"
    print(f"| {work.name} | {' | '.join(cells)} | {compiling} | {ratio:.1f}× |", flush=True)
    return ratio


def race_all(title: str, works: Iterable[Work], peers: Iterable[str]) -> None:
    print(f"\n{title}: milliseconds an epoch (final cost)\n")
    print(f"| Work | {OURS} | {' | '.join(PEERS)} | JAX compiles | Speed-up |")
    print("|---" * (len(PEERS) + 4) + "|")
    ratios = [race(work, peers) for work in works]
    print(f"\nWorst {min(ratios):.2f}×, geometric mean {statistics.geometric_mean(ratios):.2f}×")
