"""Run every benchmark in turn, or those named. Each prints Markdown tables."""

import argparse
import platform
import subprocess
import sys
from importlib.metadata import version

from llvmlite.binding import get_host_cpu_name

from benchmarks.cores import usable_cores

NAMES = [
    "peers",
    "sweeps",
    "engine",
    "interfaces",
    "server",
    "playground",
    "presets",
    "kernel",
    "tables",
]
LIBRARIES = ("descentlab", "numba", "numpy", "jax", "torch", "scikit-learn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    print(
        f"{len(usable_cores())} cores ({get_host_cpu_name()}), Python {platform.python_version()}"
    )
    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    for name in names:
        print(f"\n## {name}\n", flush=True)
        # Each has a process of its own, since some keep theirs to one core.
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


if __name__ == "__main__":
    main()
