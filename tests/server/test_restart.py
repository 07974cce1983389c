"""Starting and stopping the server, gently and not."""

import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

from tests.support.reference import (
    assert_cells_are_true,
    assert_true_to_spec,
    endless,
    slow_sweep,
    small,
)
from tests.support.server import KILL, STOP, command, is_alive, receive, wait_until


def refusal(data_dir, **options):
    """What a server that must not start says."""
    ended = subprocess.run(command(data_dir, **options), capture_output=True, text=True)
    assert ended.returncode == 1
    assert "Traceback" not in ended.stderr
    return ended.stderr


def test_after_a_kill_finished_work_is_whole_and_the_rest_goes_on(start_server):
    server = start_server()
    done, paused = server.finish(small()), server.submit(small(start_paused=True))
    result = server.get(f"jobs/{done}/result")
    server.post(f"jobs/{paused}/step", epochs=7)
    run, sweep = server.submit(endless()), server.submit(slow_sweep())
    server.wait(sweep, lambda job: job["cells_done"] > 1)
    changed = server.call("PATCH", f"jobs/{run}", {"set": {"training.l2": 0.25}})
    with server.stream(sweep) as stream:
        while (message := receive(stream))["type"] != "cell":
            pass
        workers = server.workers()
        server.stop(KILL)
    wait_until(lambda: not any(map(is_alive, workers)))

    server = start_server()
    assert server.get(f"jobs/{sweep}")["status"] in ("queued", "running")
    assert server.get(f"jobs/{done}/result") == result
    assert server.get(f"jobs/{paused}")["status"] == "paused"
    assert server.get(f"jobs/{paused}")["epoch"] == 7
    assert server.wait(run, lambda job: job["epoch"] > changed["epoch"])["spec"] == changed["spec"]
    server.post(f"jobs/{run}/pause")
    assert server.wait(sweep)["status"] == "done"
    # A record holds its own seconds, so this one was not computed again.
    assert message["cell"] in server.get(f"jobs/{sweep}/result")["cells"]
    assert_cells_are_true(server, sweep)
    for job_id in (done, paused, run):
        assert_true_to_spec(server, job_id)


def test_ctrl_c_and_sigterm_stop_cleanly_and_keep_every_epoch(start_server):
    job_id, reached = None, 0
    for how in (signal.SIGINT, STOP):
        server = start_server()
        job_id = job_id or server.submit(endless())
        assert server.get(f"jobs/{job_id}")["epoch"] >= reached
        with server.stream(job_id), closing(HTTPConnection(server.url[7:])) as waiting:
            waiting.request("GET", f"/api/jobs/{job_id}?wait=60")
            reached = server.wait(job_id, lambda job, n=reached: job["epoch"] > n + 5)["epoch"]
            workers = server.workers()
            assert server.stop(how) == 0
            assert b"stopping" in waiting.getresponse().read()
        assert not any(map(is_alive, workers))
        assert server.log.endswith("Press Ctrl-C to stop.\n")


def test_a_first_start_says_that_it_compiles_and_opens_the_browser(start_server, tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser.py"
    browser.write_text(f"import sys; print(sys.argv[1], file=open({str(opened)!r}, 'w'))")
    env = {"DESCENTLAB_CACHE_DIR": str(tmp_path), "BROWSER": f'"{sys.executable}" "{browser}" %s'}
    server = start_server(env=env, opens_browser=True)
    assert "Compiling" in server.log
    assert server.get("health")["compiling"]
    assert server.post("jobs", small())["status"] == "queued"
    assert wait_until(lambda: opened.exists() and opened.read_text()) == f"{server.url}/\n"
    assert server.url.startswith("http://127.0.0.1:")


def test_a_second_server_on_the_same_folder_is_refused(server):
    assert "Another Descent Lab is using" in refusal(server.data_dir)
    server.finish(small())


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal(tmp_path, port=port)


def test_a_store_from_a_newer_version_is_refused_and_untouched(tmp_path):
    store = tmp_path / "store.sqlite"
    with closing(sqlite3.connect(store)) as db:
        db.executescript("CREATE TABLE future (x); PRAGMA user_version = 999;")
    before = store.read_bytes()
    assert "newer Descent Lab" in refusal(tmp_path)
    assert store.read_bytes() == before
