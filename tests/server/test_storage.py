"""A disk that is full, and a store that is damaged."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

from descentlab.jobs.store import jobs, runs
from descentlab.jobs.store.database import Database
from descentlab.jobs.store.runs import Origin
from descentlab.spec.refusal import StorageError
from tests.support.reference import (
    assert_same_weights,
    assert_true_to_spec,
    endless,
    small,
    uninterrupted,
)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_stops_jobs_with_a_clear_message_and_loses_nothing(start_server):
    server = start_server()
    done, run = server.finish(small()), server.submit(endless())
    result = server.get(f"jobs/{done}/result")
    server.wait(run, lambda job: job["epoch"] > 5)

    process = psutil.Process(server.process.pid)
    # The system now refuses every write that the server makes past a file's first 4 KB.
    process.rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    table = {"file": ("table.csv", b"x,y\n" + b"1,2\n3,4\n" * 1000)}
    for refused in (
        server.http.post("api/jobs", json={}),
        server.http.post("api/datasets", files=table),
    ):
        assert refused.status_code == 507
        assert "free some space" in refused.json()["detail"].lower()
    failed = server.wait(run)
    assert failed["status"] == "failed"
    assert "disk is full" in failed["error"]
    assert server.get(f"jobs/{done}/result") == result

    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    server.post(f"jobs/{run}/resume")
    server.wait(run, lambda job: job["epoch"] > failed["epoch"])
    server.post(f"jobs/{run}/pause")
    assert_true_to_spec(server, run)
    assert server.get("jobs")["total"] == 2
    assert server.get("datasets")["datasets"] == []


def test_what_would_not_fit_on_the_disk_is_refused_before_it_is_written(tmp_path):
    with closing(Database(tmp_path)) as db, pytest.raises(StorageError, match="disk is full"):
        db.check_room(2**60)


def damage(server, table, job_id):
    with server.store() as db:
        rows = db.execute(f"SELECT rowid, data FROM {table} WHERE job = ?", [job_id]).fetchall()
        assert rows
        for rowid, data in rows:
            flipped = data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]
            db.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", [flipped, rowid])


def test_a_damaged_checkpoint_is_reported_and_recomputed(server):
    job_id = server.finish(small())
    damage(server, "checkpoints", job_id)
    served = server.get(f"jobs/{job_id}/weights", epoch=20)
    assert_same_weights(served, uninterrupted(small(), 20)[0].model)
    assert "damaged" in server.get(f"jobs/{job_id}")["notice"]


def test_a_damaged_history_is_reported_and_spares_other_jobs(server):
    damaged, sound = server.finish(small()), server.finish(small())
    damage(server, "history", damaged)
    assert "damaged" in server.http.get(f"api/jobs/{damaged}/result").json()["detail"]
    assert_true_to_spec(server, sound)
    server.call("DELETE", f"jobs/{damaged}")


def test_a_file_that_is_no_store_is_refused_and_untouched(tmp_path):
    store = tmp_path / "store.sqlite"
    store.write_bytes(b"something else" * 100)
    with pytest.raises(StorageError, match="Cannot open the store"):
        Database(tmp_path)
    assert store.read_bytes() == b"something else" * 100


def test_a_replay_by_another_engine_or_processor_is_labelled(server):
    parent = server.finish(small())
    with server.store() as db:
        origin = Origin.unpack(jobs.document(db, parent, "origin"))
        jobs.put_document(db, parent, "origin", replace(origin, fingerprint="another").pack())
    # No worker holds the fork yet, so one has to read where it came from.
    job_id = server.post(f"jobs/{parent}/fork", {"epoch": 40})["id"]
    server.wait(job_id)
    assert "recomputed" not in server.get(f"jobs/{job_id}/weights")
    assert "recomputed" not in server.get(f"jobs/{job_id}/weights", epoch=0)
    assert server.get(f"jobs/{job_id}/frames/1")["recomputed"]


def test_a_long_runs_checkpoints_are_thinned_evenly_to_their_budget(server):
    job_id = server.finish(small())
    with server.store() as db:
        for first in range(100, 4100, 100):
            blobs = {epoch: bytes(2**18) for epoch in range(first, first + 100, 20)}
            runs.save(db, job_id, [], blobs, {})
        stored = dict(runs.checkpoints(db, job_id, -1, 5000))
        db.rollback()
    assert runs.CHECKPOINT_BUDGET / 4 < sum(map(len, stored.values())) <= runs.CHECKPOINT_BUDGET
    assert (min(stored), max(stored)) == (0, 4080)
    assert np.diff(sorted(stored)).max() <= 100
