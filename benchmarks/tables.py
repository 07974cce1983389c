"""Reading and storing a 50 MB CSV of several shapes, each in a fresh process, and uploading one.

Usage: python -m benchmarks.tables
"""

import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, pairwise
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import httpx
from websockets.sync.client import connect

from benchmarks.serving import running_server
from descentlab.data.tables.store import TableStore
from descentlab.spec.data import Reading

FILE_BYTES = 50_000_000
TOWNS = ["Zürich", "Lyon", "São Paulo", "Leeds", "Kraków", "Perth"]


def measurements(rng: Random, row: int) -> list[str]:
    return [f"{rng.gauss(0, 50):.4f}" for _ in range(20)]


def survey(rng: Random, row: int) -> list[str]:
    age = "NA" if rng.random() < 0.1 else str(rng.randrange(18, 90))
    name = f'"{rng.getrandbits(32):x}, {rng.getrandbits(16):x}"'
    return [str(row), name, age, rng.choice(TOWNS), f"{rng.random():.5f}", rng.choice("yn")]


def decimal_commas(rng: Random, row: int) -> list[str]:
    return [cell.replace(".", ",") for cell in measurements(rng, row)]


def prices(rng: Random, row: int) -> list[str]:
    return [f'"${rng.lognormvariate(7, 2):,.2f}"' for _ in range(10)]


def wide(rng: Random, row: int) -> list[str]:
    return [f"{rng.random():.5f}" for _ in range(2000)]


def pixels(rng: Random, row: int) -> list[str]:
    return ["0" if rng.random() < 0.8 else str(rng.randrange(256)) for _ in range(785)]


Shape = Callable[[Random, int], list[str]]
SHAPES: list[Shape] = [measurements, survey, decimal_commas, prices, wide, pixels]


def lines(shape: Shape) -> Iterator[str]:
    rng, separator = Random(0), ";" if shape is decimal_commas else ","
    yield separator.join(f"c{index}" for index in range(len(shape(rng, 0))))
    yield from (separator.join(shape(rng, row)) for row in count(1))


def write_csv(path: Path, shape: Shape) -> None:
    size = 0
    with path.open("wb") as file:
        for line in lines(shape):
            size += file.write(line.encode() + b"\n")
            if size >= FILE_BYTES:
                return


def add(store: TableStore, draft: Path) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    upload = store.add(draft, Reading(), "table.csv")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{upload.rows:,} × {upload.column_count:,} | {wall:.1f} | {cpu:.1f} | {peak:.0f}"


def upload_beside_a_live_run(path: Path) -> str:
    live = {"pace": 60, "training": {"epochs": 1_000_000}}
    with (
        running_server() as served,
        httpx.Client(base_url=f"{served.url}api/", timeout=300, trust_env=False) as http,
        ThreadPoolExecutor(1) as sender,
        path.open("rb") as file,
    ):
        job = http.post("jobs", json=live).json()["id"]
        with connect(f"ws{served.url[4:]}api/jobs/{job}/stream", proxy=None) as stream:

            def next_frame() -> float:
                while isinstance(stream.recv(), str):
                    pass
                return time.perf_counter()

            # The first frames wait for the workers to start.
            arrivals = [next_frame() for _ in range(120)][-1:]
            upload = sender.submit(http.post, "datasets", files={"file": file})
            while not upload.done():
                arrivals.append(next_frame())
        upload.result().raise_for_status()
    longest = max(after - before for before, after in pairwise(arrivals))
    return f"{arrivals[-1] - arrivals[0]:.1f} | {1000 * longest:.0f}"


def main() -> None:
    print("| File | Rows × columns | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for shape in SHAPES:
        with TemporaryDirectory() as folder, (store := TableStore(Path(folder))).draft() as draft:
            write_csv(draft, shape)
            with ProcessPoolExecutor(1, get_context("spawn")) as worker:
                figures = worker.submit(add, store, draft).result()
        print(f"| {shape.__name__.replace('_', ' ')} | {figures} |", flush=True)
    print("\n| Upload beside a live run | Seconds | Longest ms between its frames |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        write_csv(path := Path(folder, "table.csv"), measurements)
        print(f"| measurements | {upload_beside_a_live_run(path)} |")


if __name__ == "__main__":
    main()
