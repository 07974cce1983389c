import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from descentlab.data.library import MemoryLibrary
from descentlab.experiments.study import run_cells
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.jobs import cluster as runner
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec
from tests.support.cluster import Cluster, closed_port
from tests.support.reference import SWEEP, assert_cells_are_true, slow_sweep
from tests.support.server import Server, wait_until

ENDLESS = {**slow_sweep(1_000_000, trials=2), "data": {"samples": 2000}}


@pytest.fixture(scope="module")
def dask_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(dask_cluster):
    dask_cluster.staff(2)
    return dask_cluster


@pytest.fixture(scope="module")
def remote(dask_cluster, tmp_path_factory):
    """A server that has one core of its own, and sends its cells to the cluster."""
    server = Server(tmp_path_factory.mktemp("remote"), scheduler=dask_cluster.address)
    yield server
    server.stop()
    assert "Traceback" not in server.log, server.log


def upload(server):
    rows = np.random.default_rng(0).normal(size=(60, 3)).round(3)
    text = "a,b,y\n" + "".join(f"{a},{b},{a * b + c:.3f}\n" for a, b, c in rows)
    answer = server.http.post("api/datasets", files={"file": ("rows.csv", text)})
    return {"source": "table", "dataset": answer.json()["id"], "target": "y"}


def run_directly(address, spec=None, finished=None):
    spec = spec or SweepSpec()

    async def run():
        spec_json = spec.model_dump_json().encode()
        async with runner.connected(address, spec_json, MemoryLibrary()) as executor:
            await run_cells(dict.fromkeys(range(spec.cell_count), 1), executor, finished)

    with ThreadPoolExecutor(1) as thread:  # Playwright may have left its event loop on this one
        thread.submit(asyncio.run, run()).result()


@pytest.mark.parametrize(
    "spec",
    [
        {**SWEEP, "kernel_predictors": ["linearized"]},
        {"kind": "sweep", "method": "random_features", "axes": {"width": [5, 45, 300]}},
        {"kind": "ntk", "widths": [4, 16], "trials": 1, "training": {"epochs": 5}},
    ],
    ids=["trained", "exact", "ntk"],
)
def test_results_on_an_uploaded_table_equal_the_local_ones(cluster, remote, server, spec):
    here, there = (
        one.get(f"jobs/{one.finish({**spec, 'data': upload(one)})}/result")
        for one in (server, remote)
    )
    assert here["cells"]
    assert there == here


def test_the_estimate_counts_the_clusters_cores(cluster, remote):
    assert remote.post("estimate", SWEEP)["workers"] == 2


def test_killed_workers_lose_no_cell_even_if_none_is_left_that_has_the_rows(cluster):
    spec = SweepSpec.parse(slow_sweep(epochs=1000, trials=5))
    study = SweepStudy(spec, MemoryLibrary()).resolved()
    cells = []

    async def kill_after_the_first(cell, _share):
        cells.append(cell)
        if len(cells) == 1:  # most cells have not been submitted yet
            for worker in cluster.workers:
                worker.kill()
                worker.wait()
            await asyncio.to_thread(cluster.staff, 2)

    run_directly(cluster.address, study.spec, kill_after_the_first)
    local = [study.run_cell(index) for index in range(spec.cell_count)]
    cells.sort(key=lambda cell: cell.index)
    assert [cell.record for cell in cells] == [cell.record for cell in local]


def test_cancelling_frees_the_workers(cluster, remote):
    job = remote.submit(ENDLESS)
    wait_until(lambda: cluster.busy_workers() == 2)
    assert remote.post(f"jobs/{job}/cancel")["status"] == "cancelled"

    wait_until(lambda: cluster.busy_workers() == 0)
    assert_cells_are_true(remote, remote.finish(SWEEP))


def test_a_worker_of_another_version_is_named(cluster, monkeypatch):
    monkeypatch.setattr(runner, "VERSION", "0.0.0")
    with pytest.raises(Refusal, match=r"and the server 0\.0\.0"):
        run_directly(cluster.address)


def test_a_scheduler_with_no_workers_then_a_lost_one_say_so(tmp_path, monkeypatch):
    empty = Cluster(tmp_path)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(runner, "WORKERLESS_SECONDS", 0)
            with pytest.raises(Refusal, match="has no workers"):
                run_directly(empty.address)

        count_cores = runner.ClusterExecutor.count_cores

        def lose_the_scheduler(self):
            empty.client.close()
            empty.scheduler.kill()
            return count_cores(self)

        monkeypatch.setattr(runner.ClusterExecutor, "count_cores", lose_the_scheduler)
        with pytest.raises(Refusal, match="was lost"):
            run_directly(empty.address)
    finally:
        empty.stop()


def test_an_unreachable_scheduler_fails_the_sweep_and_nothing_else(start_server):
    with closed_port() as reserved:
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        server = start_server(scheduler=address)
        sweep = server.submit(SWEEP)
        estimate = server.http.post("api/estimate", json=SWEEP)
        job = server.wait(sweep)

        assert job["status"] == "failed"
        assert f"No Dask scheduler answers at {address}" in job["error"]
        assert estimate.is_client_error
        assert address in estimate.text
        server.finish({"training": {"epochs": 1}})


def test_a_scheduler_without_descent_lab_is_named(tmp_path, monkeypatch):
    (tmp_path / "descentlab.py").write_text("raise ModuleNotFoundError('descentlab')")
    (tmp_path / "descentlab-0.dist-info").mkdir()  # hides the installed one's version
    (tmp_path / "descentlab-0.dist-info" / "METADATA").write_text("Name: descentlab\nVersion: \n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    bare = Cluster(tmp_path)
    try:
        with pytest.raises(Refusal, match="missing on the Dask scheduler"):
            run_directly(bare.address)
    finally:
        bare.stop()
