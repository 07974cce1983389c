"""Michael Nielsen's three MNIST runs, five seeds each, beside his figures.

Usage: python -m benchmarks.nielsen FOLDER, where FOLDER holds MNIST's four IDX files.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from descentlab.content.presets import PRESETS, Preset
from descentlab.data.library import FolderLibrary
from descentlab.data.mnist import add_from_files
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.train import TrainSpec

SEEDS = range(5)
ALLOWANCE = 0.005


def best_accuracy(preset: Preset, score: str, seed: int, library: FolderLibrary) -> float:
    run = Run(resolve(TrainSpec.parse({**preset.spec, "seed": seed}), library))
    return float(run.advance().columns[score].max())


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    missed = False
    with TemporaryDirectory() as folder:
        library = FolderLibrary(Path(folder))
        add_from_files(Path(sys.argv[1]), library.mnist_folder)
        print("| Preset | His | Seeds 0 to 4 | Median | Best | CPU seconds a run |")
        print("|---|---|---|---|---|---|")
        for preset in (preset for preset in PRESETS.values() if preset.published):
            [(score, his)] = preset.published.items()
            start = time.process_time()
            ours = [best_accuracy(preset, score, seed, library) for seed in SEEDS]
            seconds = (time.process_time() - start) / len(ours)
            missed |= max(ours) < his - ALLOWANCE
            print(
                f"| `{preset.name}` | {his:.1%} {score.partition('_')[0]} "
                f"| {', '.join(f'{100 * accuracy:.2f}' for accuracy in ours)} "
                f"| {median(ours):.2%} | {max(ours):.2%} | {seconds:.1f} |",
                flush=True,
            )
    if missed:
        sys.exit("A best of five is more than half a point below his figure.")


if __name__ == "__main__":
    main()
