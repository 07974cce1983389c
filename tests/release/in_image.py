"""What `scripts/platforms` runs inside the image: start its server, and train on it."""

import os
import re
import subprocess
import time
from pathlib import Path

from descentlab.client import Client

JOBS = [
    {"kind": "train", "data": {"source": "circles"}},
    {"kind": "sweep", "data": {"source": "auto_mpg"}, "axes": {"width": [2, 8]}, "trials": 1},
    {"kind": "ntk", "data": {"source": "sine", "samples": 20}, "widths": [8], "trials": 1},
]


def kernels(folder):
    return {path.relative_to(folder) for path in Path(folder).rglob("*.nbc")}


def train(client, started):
    print(f"Serving after {time.monotonic() - started:.1f} s")
    assert not client.request("GET", "health").json()["compiling"]
    assert "Descent Lab" in client.request("GET", f"{client.url}/").text
    for job in JOBS:
        result = client.submit(job, training={"epochs": 20}).wait(progress=False)
        assert result.status == "done"
        print(f"Finished {job['kind']} after {time.monotonic() - started:.1f} s")


def main():
    assert os.getuid() == 10001
    started = time.monotonic()
    # Buildah may share the host's network.
    command = ["descentlab", "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            links = (re.search(r"http://\S+", line) for line in server.stdout)
            with Client(next(filter(None, links))[0]) as client:
                train(client, started)
        finally:
            server.terminate()
    assert kernels("/data/cache") == kernels("/opt/descentlab/share/descentlab"), "It compiled"


if __name__ == "__main__":
    main()
