"""Worker processes: what happens when they die, and how they share the cores."""

import time
from contextlib import suppress

import psutil
import pytest

from descentlab.engine.cores import usable_cores
from tests.support.reference import (
    HOURS_LONG_CELLS,
    assert_cells_are_true,
    assert_true_to_spec,
    endless,
    slow_sweep,
    small,
    uninterrupted,
)
from tests.support.server import Server, cpu_seconds, wait_until

LARGE = {"model": {"hidden": [200, 200]}, "training": {"epochs": 1_000_000}}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workers"), worker_memory=600) as server:
        yield server


def kill(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def wait_for_work(lab, role):
    """Until the workers of this role have been computing for a while."""
    used = cpu_seconds(wait_until(lambda: lab.workers(role)))
    wait_until(lambda: cpu_seconds(lab.workers(role)) > max(used + 0.2, 2))


def test_a_run_whose_worker_is_killed_goes_on_to_identical_weights(lab):
    job_id = lab.submit(small({"epochs": 1_000_000}, pace=2000))
    lab.wait(job_id, lambda job: job["epoch"] > 100)
    kill(lab.workers("live"))
    killed_at = lab.get(f"jobs/{job_id}")["epoch"]
    lab.wait(job_id, lambda job: job["epoch"] > killed_at + 100)
    lab.post(f"jobs/{job_id}/pause")
    assert_true_to_spec(lab, job_id)


def test_a_sweep_whose_worker_is_killed_gives_the_same_numbers(lab):
    job_id = lab.submit(slow_sweep())
    lab.wait(job_id, lambda job: job["cells_done"] > 0)
    kill(lab.workers("cells"))
    assert lab.wait(job_id)["status"] == "done"
    assert_cells_are_true(lab, job_id)


def test_a_job_whose_workers_keep_dying_fails_alone(lab):
    bystander, doomed = lab.submit(endless()), lab.submit(LARGE)

    def has_failed():
        kill(lab.workers("large"))
        return lab.get(f"jobs/{doomed}")["status"] == "failed"

    wait_until(has_failed)
    assert "died" in lab.get(f"jobs/{doomed}")["error"]
    assert lab.post(f"jobs/{bystander}/pause")["status"] == "paused"
    assert_true_to_spec(lab, bystander)


def test_a_job_that_outgrows_its_memory_fails_and_names_the_option(lab):
    job = lab.wait(lab.submit({"model": {"hidden": [7000, 7000]}}))
    assert job["status"] == "failed"
    assert "--worker-memory" in job["error"]


@pytest.mark.parametrize(
    ("spec", "role", "call"),
    [
        (HOURS_LONG_CELLS, "cells", "POST /cancel"),
        (HOURS_LONG_CELLS, "cells", "DELETE "),
        (LARGE, "large", "DELETE "),
    ],
)
def test_cancelling_or_deleting_frees_the_core(lab, spec, role, call):
    job_id = lab.submit(spec)
    wait_for_work(lab, role)
    workers = lab.workers(role)
    before = cpu_seconds(workers)
    method, _, path = call.partition(" ")
    lab.call(method, f"jobs/{job_id}{path}")
    stopped = cpu_seconds(workers)
    time.sleep(0.3)
    assert stopped - before < 1
    assert cpu_seconds(workers) - stopped < 0.05


def test_a_live_run_neither_waits_for_cells_nor_competes_with_them_as_an_equal(lab):
    sweep = lab.submit(HOURS_LONG_CELLS)
    wait_for_work(lab, "cells")
    lab.finish(small(pace=200))
    assert lab.get(f"jobs/{sweep}")["status"] == "running"
    assert [worker.nice() for worker in lab.workers("cells")] == [
        getattr(psutil, "IDLE_PRIORITY_CLASS", 19)
    ]
    assert [worker.nice() for worker in lab.workers("live")] == [psutil.Process().nice()]
    lab.call("DELETE", f"jobs/{sweep}")


@pytest.mark.skipif(usable_cores() < 2, reason="needs a core to spare")
def test_a_large_run_borrows_a_core_only_while_it_is_idle_and_changes_no_bit(start_server):
    server = start_server(workers=2)
    training = {"epochs": 1_000_000, "batch_size": "full"}
    wide = {"data": {"source": "auto_mpg"}, "model": {"hidden": [600, 600]}, "training": training}
    job_id = server.submit(wide)
    server.wait(job_id, lambda job: job["epoch"] > 0)
    [worker] = server.workers("large")

    def lasting_threads():
        """None if threads come and go, as helpers do. They rest for half a second at most."""
        seen = []
        for _ in range(400):
            seen.append({thread.id for thread in worker.threads()})
            time.sleep(0.002)
        return seen[0] if all(threads == seen[0] for threads in seen) else None

    wait_until(lambda: not lasting_threads())
    server.submit(endless(pace=5))
    wait_until(lasting_threads)
    assert server.post(f"jobs/{job_id}/pause")["epoch"] > 0
    early = server.get(f"jobs/{job_id}/result")["history"]["train_cost"][:31]
    assert early == uninterrupted(wide, len(early) - 1)[1].columns["train_cost"].tolist()
