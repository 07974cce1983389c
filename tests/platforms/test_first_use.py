"""A first day's work. CI runs this on Windows, and on the oldest libraries that are allowed."""

import os
import re
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

import descentlab
from tests.support.server import (
    PATIENCE,
    STOP,
    WINDOWS,
    is_alive,
    receive_all,
    wait_until,
)

TABLE = "größe,město\n" + "".join(f"{n},{'Plzeň' if n < 30 else '東京'}\n" for n in range(60))
SMALL = {"data": {"source": "moons"}, "training": {"epochs": 60}}
SWEEP = SMALL | {"kind": "sweep", "axes": {"width": [2, 8]}, "trials": 2}
CODE_PAGE = os.environ | {"PYTHONIOENCODING": "cp1252"}  # of a pipe on Windows


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, env=CODE_PAGE)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_a_job_streams_and_learns(server):
    job = server.submit(SMALL)
    with server.stream(job) as stream:
        assert receive_all(stream)[-1]["status"] == "done"
    assert server.get(f"jobs/{job}/result")["metrics"]["test_accuracy"] > 0.9


def test_a_sweep_and_a_kernel_comparison_finish(server):
    ntk = {"kind": "ntk", "data": {"source": "sine", "samples": 20}, "widths": [8], "trials": 1}
    for spec, count in ((SWEEP, 4), (ntk, 1)):
        cells = server.get(f"jobs/{server.finish(spec)}/result")["cells"]
        assert [cell["status"] for cell in cells] == ["done"] * count


def test_a_table_is_uploaded_learnt_exported_and_deleted(server, tmp_path):
    upload = server.http.post("api/datasets", files={"file": ("města.csv", TABLE)}).json()["id"]
    job = server.finish({"data": {"source": "table", "dataset": upload, "target": "město"}})
    for name in ("predict.py", "result.safetensors"):
        (tmp_path / name).write_bytes(server.http.get(f"api/jobs/{job}/export/{name}").content)
    (tmp_path / "rows.csv").write_text("größe\n3\n55\n", "utf-8")
    assert python(tmp_path / "predict.py", tmp_path / "rows.csv").split() == ["Plzeň", "東京"]
    result = descentlab.load(tmp_path / "result.safetensors")
    assert list(result.predict(tmp_path / "rows.csv")) == ["Plzeň", "東京"]
    server.call("DELETE", f"jobs/{job}")
    server.call("DELETE", f"datasets/{upload}")
    assert server.http.get(f"api/datasets/{upload}").status_code == 404


def test_the_pages_get_their_scripts_and_forms(start_server, tmp_path):
    # As a program's installer can leave the registry.
    (tmp_path / "sitecustomize.py").write_text(
        "import mimetypes\nmimetypes.add_type('text/plain', '.js')"
    )
    server = start_server(env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    scripts = re.findall(r'src="([^"]+\.js)"', server.http.get("").text)
    types = {server.http.get(path).headers["Content-Type"] for path in scripts}
    assert types == {"text/javascript; charset=utf-8"}
    rate = server.get("schema")["$defs"]["Training"]["properties"]["learning_rate"]
    assert rate["description"]


def test_the_command_writes_any_letter_to_a_pipe(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE, "utf-8")
    shown = python("-m", "descentlab", "data", "table", tmp_path / "t.csv")
    assert "město" in shown
    assert "█" in shown


def test_python_spreads_a_sweep_over_processes_in_a_notebook(monkeypatch):
    if WINDOWS:  # as Jupyter does
        import asyncio

        monkeypatch.setattr(
            asyncio.events, "_event_loop_policy", asyncio.WindowsSelectorEventLoopPolicy()
        )
    monkeypatch.setattr("descentlab.sdk.execution._LONG_SECONDS", 0)
    apart, together = (
        descentlab.run(SWEEP, workers=n, progress=False) for n in (os.cpu_count(), 1)
    )
    assert [c["metrics"] for c in apart.cells] == [c["metrics"] for c in together.cells]


def test_the_memory_limit_is_on_the_process_that_computes(start_server):
    server = start_server(worker_memory=512)
    spec = {"model": {"hidden": [6000, 6000]}, "training": {"epochs": 1000}}
    assert "--worker-memory" in server.wait(server.submit(spec))["error"]


@pytest.mark.parametrize("how", sorted({signal.SIGINT, STOP}))
def test_a_stop_is_clean_and_the_job_goes_on_afterwards(start_server, how):
    server = start_server()
    job = server.submit(SMALL | {"pace": 5, "training": {"epochs": 100_000}})
    epoch = server.wait(job, lambda job: job["epoch"] > 3)["epoch"]
    processes = psutil.Process(server.process.pid).children(recursive=True)
    assert server.stop(how) == 0
    wait_until(lambda: not any(map(is_alive, processes)))
    again = start_server()
    assert again.get(f"jobs/{job}")["epoch"] >= epoch
    again.wait(job, lambda job: job["epoch"] > epoch + 3)


def test_a_port_in_use_is_named(server, tmp_path):
    options = ["--no-open", f"--port={httpx.URL(server.url).port}", f"--data-dir={tmp_path}"]
    command = [sys.executable, "-m", "descentlab", *options]
    assert b"is in use" in subprocess.run(command, capture_output=True, timeout=PATIENCE).stderr
