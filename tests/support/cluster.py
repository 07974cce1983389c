"""A real Dask scheduler and its workers, each a process, and all on loopback."""

import json
import socket
import subprocess
import sys

from distributed import Client

from tests.support.server import PATIENCE, wait_until

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self.workers = []
        card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={card}")
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        self.client = Client(self.address, set_as_default=False, timeout=PATIENCE)

    def _start(self, *arguments):
        with (self._folder / "dask.log").open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)

    def staff(self, count):
        """Replace the workers that have died."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            options = ["--nthreads=1", "--no-nanny", f"--local-directory={self._folder}"]
            self.workers.append(self._start("worker", self.address, *options))
        wait_until(lambda: len(self.client.nthreads()) == count)

    def busy_workers(self):
        """How many have a cell on their thread, be it wanted or cancelled."""

        def is_busy(dask_worker):
            return any("run_cell" in str(key) for key in dask_worker.active_threads.values())

        return sum(self.client.run(is_busy).values())

    def stop(self):
        self.client.close()
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()


def closed_port():
    """A loopback socket that holds a port, and accepts no connection on it."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved
