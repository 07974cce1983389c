"""Send specs to a Descent Lab server, and follow them there."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote

import httpx
from websockets.exceptions import ConnectionClosed, InvalidHandshake
from websockets.sync.client import ClientConnection, connect

from descentlab.data.cells import tidy
from descentlab.experiments.kinds import Export
from descentlab.experiments.reports import Status
from descentlab.exports.saved import read_saved
from descentlab.sdk.calls import AnyResult, reopened
from descentlab.sdk.files import AnyPath, open_spec, read_file
from descentlab.sdk.progress import Bar
from descentlab.sdk.settings import merged, plain
from descentlab.sdk.sources import own_data, table_path
from descentlab.server.settings import is_loopback
from descentlab.spec.refusal import Refusal
from descentlab.system import http_client, trusted_certificates
from descentlab.wire import Json, from_binary

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 60
_RETRY_SECONDS = 0.5
_FIRST_REFUSAL_CODE = 4000  # the stream closes with this plus an HTTP status


class Client(AbstractContextManager["Client"]):
    """`url` is the address that the server printed, with or without its `#token=`."""

    def __init__(self, url: str, token: str | None = None) -> None:
        address = httpx.URL(url if "://" in url else f"http://{url}")
        token = token or parse_qs(address.fragment).get("token", [""])[0]
        folder = address.path.removesuffix("join.html").rstrip("/")
        self.url = str(address.copy_with(path=folder, query=None, fragment=None))
        self._login = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = http_client(
            base_url=f"{self.url}/api/",
            headers=self._login,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            trust_env=not is_loopback(address.host),  # a proxy cannot reach this machine
        )

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def submit(
        self,
        spec: Mapping[str, Any] | AnyPath,
        table: AnyPath | None = None,
        *,
        test: AnyPath | None = None,
        validation: AnyPath | None = None,
        **settings: Any,
    ) -> "RemoteJob":
        """Start a spec, as `descentlab.run` takes it. A table's file is uploaded first."""
        for name, path in {"table": table, "test": test, "validation": validation}.items():
            if not isinstance(path, str | PathLike | None):
                raise Refusal("Give a file's path. Save a frame or an array as CSV first.", name)
        base, folder = open_spec(spec)
        body = merged(base, settings)
        if table := table or table_path(body, folder):
            data = own_data(body.get("data", {}))
            dataset = self.upload(table, data.pop("reading", {}), test=test, validation=validation)
            body["data"] = {**data, "dataset": dataset["id"]}
        elif test or validation:
            raise Refusal("Give the file of training rows too.", "table")
        return RemoteJob(self, self.request("POST", "jobs", body).json()["id"])

    def upload(
        self,
        path: AnyPath,
        reading: Mapping[str, Any] | None = None,
        *,
        test: AnyPath | None = None,
        validation: AnyPath | None = None,
    ) -> Json:
        """Store a table. Its `id` goes in a spec's `data.dataset`."""
        form = {"reading": json.dumps(plain(reading or {}))}
        paths = {"file": path, "test": test, "validation": validation}
        files = {name: (Path(one).name, read_file(one)) for name, one in paths.items() if one}
        return dict(self.request("POST", "datasets", data=form, files=files).json())

    def job(self, job_id: str) -> "RemoteJob":
        return RemoteJob(self, job_id)

    def request(self, method: str, path: str, body: Any = None, **options: Any) -> httpx.Response:
        """Any call under /api, with httpx's options. What the server refuses is a `Refusal`."""
        if body is not None:
            headers = {"Content-Type": "application/json"}
            options = {"content": json.dumps(plain(body)), "headers": headers, **options}
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise ConnectionError(f"No server answers at {self.url}: {error}") from None
        if response.is_success:
            return response
        if response.headers.get("Content-Type") == "application/json":
            problem = response.json()
            raise Refusal(problem.get("message", response.text), problem.get("field"))
        raise ConnectionError(f"{self.url} answered {response.status_code} to {method} {path}.")

    def _connect(self, path: str) -> ClientConnection:
        return connect(
            f"ws{self.url.removeprefix('http')}/api/{path}",
            additional_headers=self._login,
            ssl=trusted_certificates() if self.url.startswith("https:") else None,
            proxy=self._http.trust_env or None,
            open_timeout=_CONNECT_SECONDS,
            close_timeout=_RETRY_SECONDS,
            max_size=None,
            max_queue=None,
        )


@dataclass(frozen=True)
class RemoteJob:
    client: Client
    id: str

    @property
    def _path(self) -> str:
        return f"jobs/{quote(self.id, safe='')}"

    def info(self, wait: float = 0) -> Json:
        """Its `status`, `progress` and `spec`: now, or after up to `wait` seconds of running."""
        return dict(self.client.request("GET", self._path, params={"wait": wait}).json())

    def pause(self) -> None:
        self.client.request("POST", f"{self._path}/pause")

    def resume(self) -> None:
        self.client.request("POST", f"{self._path}/resume")

    def cancel(self) -> None:
        self.client.request("POST", f"{self._path}/cancel")

    def delete(self) -> None:
        self.client.request("DELETE", self._path)

    def export(self, what: Export) -> bytes:
        return self.client.request("GET", f"{self._path}/export/{what}").content

    def result(self) -> AnyResult:
        """The result so far, as `descentlab.load` gives it."""
        return reopened(read_saved(self.export("result.safetensors")))

    def stream(self, patience: float = _PATIENCE_SECONDS) -> Iterator[Json]:
        """Each message up to a final status. A lost connection is retried for `patience` seconds,
        and no epoch or cell is missed or repeated."""
        self.info()  # a wrong address, token or id is not worth retrying
        since, lost_at = 0, None
        while True:
            try:
                with self.client._connect(f"{self._path}/stream?since={since}") as socket:
                    while True:
                        message, lost_at = _decoded(socket.recv()), None
                        since += len(message.get("epochs", ())) + (message["type"] == "cell")
                        yield message
                        if message["type"] == "status" and Status(message["status"]).is_final:
                            return
            except (ConnectionClosed, InvalidHandshake, OSError) as error:
                if (close := getattr(error, "rcvd", None)) and close.code >= _FIRST_REFUSAL_CODE:
                    raise Refusal(close.reason) from None
                lost_at = self._bide(lost_at, patience)

    def wait(self, progress: bool = True, patience: float = _PATIENCE_SECONDS) -> AnyResult:
        """The result, once the job has ended. Ctrl-C ends the wait, and leaves the job running."""
        job, lost_at = self.info(), None
        bar = Bar(tidy(job["name"] or "") or job["kind"], progress)
        done, unit = ("epoch", "epochs") if "epochs" in job else ("cells_done", "cells")
        try:
            while True:
                bar.show(job["progress"], f"{job[done]:,}/{job[unit]:,} {unit}, {job['status']}")
                if Status(job["status"]).is_final:
                    break
                if job["status"] == Status.PAUSED:
                    time.sleep(_RETRY_SECONDS)
                try:
                    # Not the stream, which would have the server draw frames.
                    job, lost_at = self.info(wait=_RETRY_SECONDS), None
                except ConnectionError:
                    lost_at = self._bide(lost_at, patience)
        finally:
            bar.close()
        if job["status"] == Status.FAILED:
            raise Refusal(job["error"])
        return self.result()

    def _bide(self, lost_at: float | None, patience: float) -> float:
        """Pause before another try, or give up. Returns when the server was lost."""
        lost_at = lost_at or time.monotonic()
        if time.monotonic() - lost_at >= patience:
            raise ConnectionError(f"The server was lost during job {self.id}.")
        time.sleep(_RETRY_SECONDS)
        return lost_at


def _decoded(message: str | bytes) -> Json:
    return dict(json.loads(message) if isinstance(message, str) else from_binary(message))
