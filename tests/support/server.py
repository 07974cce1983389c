"""A real server in a process of its own, and short ways to talk to it."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import httpx
import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from descentlab.wire import from_binary

WINDOWS = sys.platform == "win32"
STOP, KILL = (signal.SIGINT, signal.SIGTERM) if WINDOWS else (signal.SIGTERM, signal.SIGKILL)
# Windows sends Ctrl-C only to a whole console, and only from a process that is attached to it.
PRESS_CTRL_C = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
if windows.AttachConsole(int(sys.argv[1])):
    windows.SetConsoleCtrlHandler(None, True)
    windows.GenerateConsoleCtrlEvent(0, 0)
"""
FINAL = ("done", "diverged", "cancelled", "failed")
PATIENCE = 240  # seconds; a busy machine may be compiling the engine


def wait_until(condition, seconds=PATIENCE):
    """The first true value of `condition()`."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(pause := min(1.5 * pause, 0.1))
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def cpu_seconds(processes):
    """What those of the processes that still live have used."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:2])
    return total


def receive(socket):
    """The stream's next message, decoded."""
    message = socket.recv(PATIENCE)
    return json.loads(message) if isinstance(message, str) else from_binary(message)


def receive_all(socket):
    """The stream's messages, up to and including a final status."""
    messages = [receive(socket)]
    while messages[-1].get("status") not in FINAL:
        messages.append(receive(socket))
    return messages


def closing_code(socket):
    """Read on until the server closes the stream."""
    with suppress(ConnectionClosed):
        while True:
            receive(socket)
    return socket.close_code


class Client:
    """One person's calls. `http` takes paths such as "api/jobs"."""

    def __init__(self, url, token=None):
        self.url = url
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(
            base_url=url, headers=self.headers, timeout=PATIENCE, trust_env=False, verify=False
        )

    def call(self, method, path, body=None, **query):
        """The JSON of a call under /api that must succeed."""
        response = self.http.request(method, f"api/{path}", json=body, params=query)
        assert response.is_success, f"{response.status_code}: {response.text}"
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, body=None, **query):
        return self.call("POST", path, body, **query)

    def submit(self, spec):
        """The new job's id."""
        return self.post("jobs", spec)["id"]

    def wait(self, job_id, condition=lambda job: job["status"] in FINAL):
        """The job, once it has ended or meets `condition`."""

        def met():
            job = self.get(f"jobs/{job_id}")
            assert condition(job) or job["status"] not in FINAL, (job["status"], job["error"])
            return condition(job) and job

        return wait_until(met)

    def finish(self, spec):
        """The id of a job that has run until it is done."""
        return self.wait(self.submit(spec), lambda job: job["status"] == "done")["id"]

    def stream(self, job_id, headers=None, **query):
        url = httpx.URL(f"ws{self.url[4:]}/api/jobs/{job_id}/stream", params=query)
        headers = self.headers | (headers or {})
        return connect(str(url), additional_headers=headers, proxy=None, open_timeout=PATIENCE)


def command(data_dir, opens_browser=False, program=("-m", "descentlab"), **options):
    options = {"port": 0, "workers": 1, "data_dir": data_dir, **options}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return [sys.executable, *program, *flags, *([] if opens_browser else ["--no-open"])]


class Server(Client):
    """`descentlab` on a free port, with its owner as the client. `url` has no final slash."""

    def __init__(self, data_dir, env=None, **options):
        self.data_dir = data_dir
        self._members = []
        self._log = data_dir.with_name(f"{data_dir.name}-{time.monotonic_ns()}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command(data_dir, **options),
                stdout=log,
                stderr=log,
                env=os.environ | (env or {}),
                creationflags=subprocess.CREATE_NO_WINDOW if WINDOWS else 0,
            )
        wait_until(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        printed = re.search(r"#token=(\S+)", self.log)
        self.token = printed[1] if printed else options.get("token")
        super().__init__(re.search(r"is at (\S+)/", self.log)[1], self.token)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text("utf-8")

    @contextmanager
    def store(self):
        """Its SQLite file, for a test to look into or to damage."""
        with closing(sqlite3.connect(self.data_dir / "store.sqlite", PATIENCE)) as db, db:
            db.row_factory = sqlite3.Row
            yield db

    def member(self):
        """A new member of the class. The server must have a login."""
        invitation = {"token": self.post("class")["token"]}
        with Client(self.url).http as stranger:
            token = stranger.post("api/session", json=invitation).json()["token"]
        self._members.append(Client(self.url, token))
        return self._members[-1]

    def workers(self, role=None):
        """Its worker processes: all, or the "live", "large", "cells" or "tasks" ones."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                words = child.cmdline() if is_alive(child) else []
                if "descentlab.jobs.worker" in words and role in (None, words[-1]):
                    found.append(child)
        return found

    def stop(self, how=STOP):
        for client in (self, *self._members):
            client.http.close()
        if WINDOWS and how == signal.SIGINT:
            subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(self.process.pid)], check=True)
        else:
            with suppress(ProcessLookupError):
                self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
