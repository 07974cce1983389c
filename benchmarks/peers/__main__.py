"""Race the engine against JAX, PyTorch and scikit-learn on one core."""

import argparse
import secrets
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.cores import pin_to, usable_cores
from benchmarks.peers import workloads
from descentlab.data.library import FolderLibrary
from descentlab.data.mnist import is_installed
from descentlab.engine.warmup import warm_up
from descentlab.server.settings import Settings

GROUPS = ["playground", "mnist", "auto-mpg", "scored", "drawn"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--peers", nargs="+", choices=["JAX", "PyTorch", "scikit-learn"])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--data-dir", type=Path, default=Settings().data_dir)
    options = parser.parse_args()

    pin_to(usable_cores()[-1])
    from benchmarks.peers.race import PEERS, race_all

    threadpool_limits(1)
    warm_up("float32")
    warm_up("float64")
    library = FolderLibrary(options.data_dir)
    has_mnist = is_installed(library.mnist_folder)
    works = {
        "playground": ("Playground networks", workloads.playground()),
        "mnist": ("MNIST, batch 10", workloads.mnist(library)),
        "auto-mpg": ("Auto MPG, full-batch Adam", workloads.auto_mpg()),
        "scored": ("Scored after every epoch", workloads.scored(library if has_mnist else None)),
        "drawn": (f"Drawn with seed {options.seed}", workloads.drawn(options.seed)),
    }
    for group in options.groups:
        if group == "mnist" and not has_mnist:
            print("\nMNIST is left out: add it with `descentlab data add-mnist DIR`.")
        else:
            race_all(*works[group], options.peers or PEERS)


if __name__ == "__main__":
    main()
