"""MNIST, by Yann LeCun, Corinna Cortes and Christopher J. C. Burges: its rows, and getting it."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from descentlab.data.samples import Array, Column, Samples
from descentlab.spec.data import MnistData
from descentlab.spec.refusal import Refusal
from descentlab.system import http_client, move_durably, quoted

SIDE = 28
FULL_SPLIT = (50_000, 10_000, 10_000)
SAMPLE_SPLIT = (4_000, 1_000, 1_000)
# Every pixel of every image, then every label.
STORED_FILE = "mnist.bytes"
MIRRORS_VARIABLE = "DESCENTLAB_MNIST_MIRRORS"
PUBLIC_MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
DOWNLOAD_BYTES = 11_600_000  # all four archives, near enough for a progress bar
TIMEOUT_SECONDS = 10
PROGRESS_FILE = "progress"
Progress = Callable[[float], None]


def mnist_samples(data: MnistData, folder: Path) -> Samples:
    """`folder` must hold the whole set, unless `data` asks for the sample."""
    path = folder / STORED_FILE if data.source == "mnist" else None
    return _chosen(path, tuple(data.digits or range(10)), data.images)


@lru_cache(maxsize=4)
def _chosen(path: Path | None, digits: tuple[int, ...], most: int | None) -> Samples:
    pixels, labels = _whole(path) if path else _sample()
    parts = np.split(np.arange(len(labels)), np.cumsum(FULL_SPLIT if path else SAMPLE_SPLIT)[:2])
    parts = [part[np.isin(labels[part], digits)] for part in parts]
    total = sum(map(len, parts))
    if most is not None and most < total:
        held_out = [part[: most * len(part) // total] for part in parts[1:]]
        parts = [parts[0][: most - sum(map(len, held_out))], *held_out]
    rows = np.concatenate(parts)
    name = "the whole of MNIST" if path else f"the built-in sample of {len(labels):,} MNIST images"
    return Samples(
        x=pixels if len(rows) == len(labels) else pixels[rows],
        y=np.searchsorted(digits, labels[rows]),
        columns=[Column(name=f"pixel {index}") for index in range(SIDE * SIDE)],
        targets=["digit"],
        classes=list(digits),
        fixed_split=(len(parts[0]), len(parts[1]), len(parts[2])),
        notes=(f"Uses {name}." if len(rows) == len(labels) else f"Uses {len(rows):,} of {name}.",),
    )


def _whole(path: Path) -> tuple[Array, Array]:
    count = sum(FULL_SPLIT)
    stored = np.asarray(np.memmap(path, np.uint8, "r"))
    return stored[:-count].reshape(count, SIDE * SIDE), stored[-count:]


def _sample() -> tuple[Array, Array]:
    packed = files("descentlab.data").joinpath("builtin/mnist-sample.npz")
    with packed.open("rb") as file, np.load(file) as sample:
        return sample["pixels"], sample["labels"]


@dataclass(frozen=True)
class IdxFile:
    """The checksum is of the unpacked contents, so it holds however the file was compressed."""

    name: str
    header: int
    size: int
    sha256: str

    def body(self, file: BinaryIO) -> bytes | None:
        """The values in `file`, gzipped or not, or None if it is not this file."""
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            contents = (gzip.GzipFile(fileobj=file) if packed else file).read(self.size + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return None
        intact = hashlib.sha256(contents).hexdigest() == self.sha256
        return contents[self.header :] if intact else None


# In the order in which they are stored.
IDX_FILES = (
    IdxFile(
        "train-images-idx3-ubyte",
        16,
        47_040_016,
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    ),
    IdxFile(
        "t10k-images-idx3-ubyte",
        16,
        7_840_016,
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    ),
    IdxFile(
        "train-labels-idx1-ubyte",
        8,
        60_008,
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    ),
    IdxFile(
        "t10k-labels-idx1-ubyte",
        8,
        10_008,
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ),
)


def is_installed(folder: Path) -> bool:
    path = folder / STORED_FILE
    return path.is_file() and path.stat().st_size == sum(f.size - f.header for f in IDX_FILES)


def add_from_files(source: Path, folder: Path) -> None:
    bodies = [_read_local(idx, source) for idx in IDX_FILES]
    with _lock(folder):
        _store(bodies, folder)


def download(folder: Path, progress: Progress = lambda share: None) -> None:
    """Does nothing if it is there already. Callers in other processes wait for the first."""
    with _lock(folder):
        if is_installed(folder):
            return
        received = 0

        def count(size: int) -> None:
            nonlocal received
            received += size
            share = min(received / DOWNLOAD_BYTES, 1)
            # Its length is the percentage, which other processes can read at any moment.
            os.truncate(folder / PROGRESS_FILE, round(100 * share))
            progress(share)

        (folder / PROGRESS_FILE).write_bytes(b"")
        try:
            _store([_fetch(idx, count, folder) for idx in IDX_FILES], folder)
        finally:
            (folder / PROGRESS_FILE).unlink()


def download_progress(folder: Path) -> float | None:
    """From 0 to 1 while any process is downloading into `folder`."""
    try:
        share = (folder / PROGRESS_FILE).stat().st_size / 100
        with _lock(folder).acquire(blocking=False):
            return None  # left behind by a process that was killed
    except FileNotFoundError:
        return None
    except Timeout:
        return share


def _lock(folder: Path) -> FileLock:
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock")


def _read_local(idx: IdxFile, source: Path) -> bytes:
    # Some archivers unpack train-images-idx3-ubyte.gz as train-images.idx3-ubyte, in a folder.
    pattern = idx.name.replace("-idx", "?idx") + "*"
    nearby = (path for depth in ("*", "*/*", "*/*/*") for path in sorted(source.glob(depth)))
    found = [path for path in nearby if fnmatchcase(path.name.lower(), pattern)]
    for path in filter(Path.is_file, found):
        with path.open("rb") as file:
            if body := idx.body(file):
                return body
    if found:
        raise Refusal(
            f"{found[0]} fails MNIST's checksum, so it is damaged or holds other data. "
            "Get a fresh copy."
        )
    raise Refusal(f"{source} has no {idx.name} or {idx.name}.gz. Give the folder that holds it.")


def _fetch(idx: IdxFile, count: Callable[[int], None], folder: Path) -> bytes:
    import httpx
    from socksio import SOCKSError

    chosen = os.environ.get(MIRRORS_VARIABLE)
    mirrors = PUBLIC_MIRRORS if chosen is None else chosen.replace(",", " ").split()
    failures = []
    for number, mirror in enumerate(mirrors, 1):
        url = f"{mirror.rstrip('/')}/{idx.name}.gz"
        archive = BytesIO()
        try:
            with (
                http_client(timeout=TIMEOUT_SECONDS, follow_redirects=True) as client,
                client.stream("GET", url) as reply,
            ):
                for chunk in reply.raise_for_status().iter_bytes(1 << 16):
                    count(archive.write(chunk))
                    if archive.tell() > idx.size + (1 << 16):
                        break
        except httpx.HTTPStatusError as error:
            failures.append(f"mirror {number} answered {error.response.status_code}")
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError):
            failures.append(f"mirror {number} could not be reached")
        else:
            archive.seek(0)
            if body := idx.body(archive):
                return body
            failures.append(f"mirror {number} sent a file that fails its checksum")
    raise Refusal(
        f"MNIST could not be downloaded: {'; '.join(failures) or f'{MIRRORS_VARIABLE} is empty'}. "
        "Try again with a connection, or copy its four IDX files to a folder and run "
        f"`descentlab data add-mnist FOLDER --data-dir {quoted(folder.parent)}`. "
        "The source `mnist_sample` needs no download.",
        "data.source",
    )


def _store(bodies: Iterable[bytes], folder: Path) -> None:
    partial = folder / "partial"
    try:
        with partial.open("wb") as file:
            file.writelines(bodies)
        move_durably(partial, folder / STORED_FILE)
    finally:
        partial.unlink(missing_ok=True)
