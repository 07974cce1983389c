"""What Python and the command add to a job, against the bare engine with its evaluation."""

import io
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import descentlab
from descentlab.cli import app
from descentlab.data.library import FolderLibrary, Library
from descentlab.engine.cores import usable_cores
from descentlab.experiments.setup import Setup, resolve
from descentlab.experiments.trainers import NATIVE
from descentlab.spec.train import TrainSpec

ROUNDS = 5
ALLOWED_SECONDS, ALLOWED_SHARE, ALLOWED_START_UP = 0.05, 0.1, 1.5
JOBS: dict[str, dict[str, Any]] = {
    "Spiral, 2-16-16-1, 200 epochs": {},
    "Spiral, 2-8-8-8-1, 10,000 epochs": {
        "model": {"hidden": [8, 8, 8]},
        "training": {"epochs": 10_000},
    },
    "MNIST sample, 784-100-10, 20 epochs": {
        "data": {"source": "mnist_sample"},
        "model": {"hidden": [100]},
        "training": {"epochs": 20},
    },
    "Auto MPG, 9-1300-1300-1, 50 epochs": {
        "data": {"source": "auto_mpg"},
        "model": {"hidden": [1300, 1300], "activation": "relu", "init": "uniform"},
        "training": {"epochs": 50, "batch_size": "full", "learning_rate": 0.001},
    },
}
NO_WORK = {"training": {"epochs": 0}}


def bare(setup: Setup) -> None:
    """Train, and score each part of the data after each epoch, as every interface does."""
    trainer, parts = NATIVE.trainer(setup), list(setup.data.parts)
    for epoch in range(setup.spec.training.epochs + 1):
        trainer.descend(epoch)
        for part in parts:
            trainer.score(part)


def command(*arguments: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "descentlab", *arguments], check=True, capture_output=True
    )


def run_arguments(spec: dict[str, Any], folder: Path) -> list[str]:
    (folder / "spec.json").write_text(json.dumps(spec))
    return ["run", str(folder / "spec.json"), "--out", str(folder / "result.safetensors")]


def warm_command(arguments: list[str]) -> None:
    """All that the command does once it has started: options, progress bar, job and file."""
    with redirect_stderr(io.StringIO()):
        app(arguments, standalone_mode=False)


def medians(*works: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """Seconds for each, taken in turn so that the machine's moods fall on all alike."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, times in zip(works, seconds, strict=True):
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
    return [statistics.median(times) for times in seconds]


def against(seconds: float, engine: float) -> str:
    extra = seconds - engine
    verdict = "met" if extra <= max(ALLOWED_SECONDS, ALLOWED_SHARE * engine) else "**missed**"
    return f"{1000 * extra:+,.0f} ms ({extra / engine:+.0%}), {verdict}"


def jobs(folder: Path, library: Library) -> None:
    print("| Job | Bare engine | Python adds | The warm command adds |")
    print("|---|---|---|---|")
    for name, spec in JOBS.items():
        engine, python, warm = medians(
            partial(bare, resolve(TrainSpec.parse(spec), library)),
            partial(descentlab.run, spec),
            partial(warm_command, run_arguments(spec, folder)),
        )
        cells = f"{against(python, engine)} | {against(warm, engine)}"
        print(f"| {name} | {1000 * engine:,.0f} ms | {cells} |", flush=True)


def start_up(folder: Path) -> None:
    times = medians(partial(command, "--help"), partial(command, *run_arguments(NO_WORK, folder)))
    print(f"\n| Start-up | Seconds | Under {ALLOWED_START_UP} s |\n|---|---|---|")
    for name, seconds in zip(("`--help`", "`run`, a job of no epochs"), times, strict=True):
        print(
            f"| {name} | {seconds:.2f} | {'met' if seconds < ALLOWED_START_UP else '**missed**'} |"
        )


def sweeps() -> None:
    print(
        f"\n| Sweep in Python | One core | {usable_cores()} cores | Speed-up |\n|---|---|---|---|"
    )
    for preset, trials in (("double-descent-width", 4), ("double-descent-samples", 20)):
        sweep = partial(descentlab.run, preset, trials=trials, progress=False)
        one, every = medians(partial(sweep, workers=1), sweep, rounds=3)
        print(f"| `{preset}`, {trials} trials | {one:.2f} s | {every:.2f} s | {one / every:.2f}× |")


def main() -> None:
    descentlab.train()  # loads the kernels
    with TemporaryDirectory() as name:
        jobs(Path(name), FolderLibrary(Path(name)))
        start_up(Path(name))
    sweeps()


if __name__ == "__main__":
    main()
