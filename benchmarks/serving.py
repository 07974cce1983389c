"""A server of its own for a benchmark."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Served(NamedTuple):
    url: str  # ends in a slash
    pid: int


@contextmanager
def running_server(*options: str) -> Iterator[Served]:
    """`descentlab` on a free port, with an empty data folder."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "descentlab", "--no-open", "--port=0", *options]
        with subprocess.Popen(
            [*command, f"--data-dir={folder}"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                yield Served(re.findall(r"http\S+", server.stdout.readline())[0], server.pid)
            finally:
                server.terminate()
