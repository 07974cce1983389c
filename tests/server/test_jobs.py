"""The job calls, against a real server."""

import json

import pytest

from tests.support.reference import assert_true_to_spec, endless, small
from tests.support.server import receive, wait_until


def test_a_slip_with_curl_is_named(server):
    job_id = server.finish(small())
    unmarked = server.http.post(f"api/jobs/{job_id}/predict", data={"x": "[[0, 1]]"})
    assert "Content-Type: application/json" in unmarked.json()["detail"]
    mistyped = server.http.post("api/job")
    assert (mistyped.status_code, "/docs" in mistyped.text) == (404, True)
    assert server.post(f"jobs/{job_id}/fork")["epoch"] == 40


def test_an_empty_spec_is_a_short_job_with_its_defaults_filled(server):
    response = server.http.post("api/jobs", json={"kind": "train"})
    assert response.status_code == 201
    assert response.json()["spec"]["training"]["cost"] == "binary_cross_entropy"
    job = server.wait(response.json()["id"])
    assert (job["status"], job["progress"], job["error"]) == ("done", 1, None)
    result = server.get(f"jobs/{job['id']}/result")
    assert len(result["history"]["test_accuracy"]) == 201
    assert result["metrics"]["train_cost"] == result["history"]["train_cost"][-1]
    assert result["sizes"] == {"train": 375, "validation": 0, "test": 125}
    assert result["seconds"]["training"] > 0
    split = server.get(f"jobs/{job['id']}/split")
    assert sorted(split["train"] + split["test"]) == list(range(500))


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('{"model": {"hidden": [1000000000]}}', "model.hidden.0"),
        ('{"data": {"samples": 1000000000}}', "data.samples"),
        ('{"training": {"learning_rate": NaN}}', "training.learning_rate"),
        ('{"training": {"learning_rate": 1e999}}', "training.learning_rate"),
        ('{"training": {"learning_rate": 1, "l2": 1000}}', "flip"),
        ('{"trainnig": {}}', "trainnig"),
        ('{"kind": "sweep", "axes": {"colour": [1]}}', "axes.colour"),
        ('{"data": {"source": "points", "x": [1, 2], "y": ["a", "a"]}}', "two classes"),
        ('{"data": {"source": "table", "dataset": "../../x", "target": "y"}}', "data.dataset"),
        ('{"name": "\\ud800"}', "JSON"),
        ("{", "JSON"),
        ("", "JSON"),
        ("[]", "kind"),
        ("[" * 5000 + "]" * 5000, "nests"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_spec_is_refused_with_its_cause(server, body, named):
    response = server.http.post("api/jobs", content=body)
    assert response.status_code == 422
    assert named in response.json()["detail"]


def test_a_body_over_the_limit_is_refused_with_or_without_a_length(server):
    megabytes = [b" " * 2**20] * 33
    assert server.http.post("api/jobs", content=b"".join(megabytes)).status_code == 413
    assert server.http.post("api/jobs", content=iter(megabytes)).status_code == 413


def test_a_diverged_run_keeps_finite_weights_and_can_be_forked_to_safety(server):
    spec = {"data": {"source": "auto_mpg"}, "model": {"activation": "relu"}}
    training = {"optimizer": "sgd", "learning_rate": 1e-3, "epochs": 20}
    changes = [{"epoch": 5, "set": {"training.learning_rate": 1e4}}]
    job = server.wait(server.submit({**spec, "training": training, "changes": changes}))
    assert (job["status"], job["epoch"]) == ("diverged", 5)
    result = server.get(f"jobs/{job['id']}/result")
    assert result["divergence"]["epoch"] == 6
    assert result["divergence"]["advice"]
    assert "null" not in json.dumps(server.get(f"jobs/{job['id']}/weights")["layers"])
    assert_true_to_spec(server, job["id"])
    assert server.http.post(f"api/jobs/{job['id']}/resume").status_code == 409

    rescue = {"epoch": 5, "set": {"training.learning_rate": 1e-3}}
    fork = server.wait(server.post(f"jobs/{job['id']}/fork", rescue)["id"])
    assert (fork["status"], fork["epoch"]) == ("done", 20)
    assert_true_to_spec(server, fork["id"])


def test_pausing_pacing_and_stepping_change_no_bit(server):
    job_id = server.submit(small({"epochs": 3000}, start_paused=True, pace=200))
    assert [server.post(f"jobs/{job_id}/step")["epoch"] for _ in range(3)] == [1, 2, 3]
    assert server.post(f"jobs/{job_id}/step", epochs=4)["epoch"] == 7
    server.post(f"jobs/{job_id}/resume")
    server.wait(job_id, lambda job: job["epoch"] > 12)
    paused = server.post(f"jobs/{job_id}/pause")
    assert paused["status"] == "paused"
    assert_true_to_spec(server, job_id)
    assert server.get(f"jobs/{job_id}")["epoch"] == paused["epoch"]
    assert server.call("PATCH", f"jobs/{job_id}", {"pace": None})["spec"]["pace"] is None
    server.post(f"jobs/{job_id}/resume")
    assert server.wait(job_id)["epoch"] == 3000
    assert_true_to_spec(server, job_id)


def test_a_run_whose_epochs_span_many_slices_takes_changes_exactly(server):
    slow = {"data": {"samples": 15_000}, "model": {"hidden": [4] * 12}}
    job_id = server.submit({**slow, "training": {"batch_size": 1, "epochs": 10_000}})
    for number, rate in enumerate([0.002, 0.001], 1):
        server.wait(job_id, lambda job, number=number: job["epoch"] >= number)
        server.call("PATCH", f"jobs/{job_id}", {"set": {"training.learning_rate": rate}})
    changed_at = server.get(f"jobs/{job_id}")["spec"]["changes"][-1]["epoch"]
    server.wait(job_id, lambda job: job["epoch"] > changed_at)
    assert server.post(f"jobs/{job_id}/cancel")["status"] == "cancelled"
    assert_true_to_spec(server, job_id)


def test_live_changes_go_into_the_spec_and_reproduce_the_run(server):
    job_id = server.submit(small(start_paused=True))
    server.post(f"jobs/{job_id}/step", epochs=5)
    edit = {"layer": 0, "unit": 1, "input": 0, "value": 2.5}
    server.call("PATCH", f"jobs/{job_id}", {"set": {"training.l2": 0.5}, "weights": [edit]})
    assert server.get(f"jobs/{job_id}/weights")["layers"][0]["weight"][1][0] == 2.5
    server.post(f"jobs/{job_id}/step", epochs=2)
    job = server.call("PATCH", f"jobs/{job_id}", {"training": {"optimizer": "sgd"}, "name": "b"})
    assert job["name"] == job["spec"]["name"] == "b"
    assert job["spec"]["changes"] == [
        {"epoch": 5, "set": {"training.l2": 0.5}, "weights": [edit]},
        {"epoch": 7, "set": {"training.optimizer": "sgd"}, "weights": []},
    ]
    server.post(f"jobs/{job_id}/resume")
    server.wait(job_id)
    assert_true_to_spec(server, job_id)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"set": {"model.hidden": [3]}}, "model.hidden"),
        ({"set": {"training.l2": 1e9}, "name": "x"}, "training.l2"),
        ({"set": {"training.epochs": 0}}, "training.epochs"),
        ({"weights": [{"layer": 9, "unit": 0, "value": 1}]}, "weights"),
        ({"pace": -1}, "pace"),
        ({"colour": 1}, "colour"),
    ],
)
def test_a_refused_change_leaves_the_run_as_it_was(server, change, field):
    job_id = server.submit(endless())
    before = server.wait(job_id, lambda job: job["epoch"] > 0)
    response = server.http.patch(f"api/jobs/{job_id}", json=change)
    assert response.status_code == 422
    assert field in response.json()["field"]
    now = server.get(f"jobs/{job_id}")
    assert now["spec"] == before["spec"]
    server.wait(job_id, lambda job: job["epoch"] > now["epoch"])
    server.call("DELETE", f"jobs/{job_id}")


def test_a_done_run_goes_on_only_with_more_epochs(server):
    job_id = server.finish(small())
    assert server.http.patch(f"api/jobs/{job_id}", json={"training.l1": 1}).status_code == 409
    longer = server.call("PATCH", f"jobs/{job_id}", {"training.epochs": 60, "training.l1": 0.1})
    assert (longer["status"], longer["epochs"]) == ("paused", 60)
    server.post(f"jobs/{job_id}/resume")
    assert server.wait(job_id)["epoch"] == 60
    assert_true_to_spec(server, job_id)


def test_a_fork_shares_its_parents_past_and_outlives_it(server):
    parent = server.finish(small())
    past = server.get(f"jobs/{parent}/result")["history"]["train_cost"]
    fork = server.post(f"jobs/{parent}/fork", {"epoch": 13, "set": {"training.l2": 2}})["id"]
    anew = server.post(f"jobs/{parent}/fork", {"epoch": 0, "set": {"model.hidden": [2]}})["id"]
    too_late = {"epoch": 13, "set": {"model.hidden": [2]}}
    assert server.http.post(f"api/jobs/{parent}/fork", json=too_late).status_code == 422
    assert server.http.post(f"api/jobs/{parent}/fork", json={"epoch": 41}).is_client_error
    server.call("DELETE", f"jobs/{parent}")
    for job_id in (fork, anew):
        assert server.wait(job_id)["status"] == "done"
        assert_true_to_spec(server, job_id)
    forked = server.get(f"jobs/{fork}/result")["history"]["train_cost"]
    assert forked[:14] == past[:14]
    assert forked[14] != past[14]


def test_waiting_ends_with_the_job_or_with_the_time(server):
    assert server.get(f"jobs/{server.submit(small(pace=200))}", wait=60)["status"] == "done"
    job_id = server.submit(endless())
    assert server.get(f"jobs/{job_id}", wait=0.05)["status"] in ("queued", "running")
    server.call("DELETE", f"jobs/{job_id}")


def test_a_deleted_job_is_gone_from_every_call(server):
    job_id = server.submit(endless())
    assert server.http.delete(f"api/jobs/{job_id}").status_code == 204
    for path in ("", "/result", "/weights", "/frames/0"):
        assert server.http.get(f"api/jobs/{job_id}{path}").status_code == 404
    assert server.http.post(f"api/jobs/{job_id}/resume").status_code == 404


def test_the_list_is_paged_filtered_and_light_and_only_scratch_stops_unwatched(start_server):
    server = start_server(unwatched_seconds=1)
    points = {"source": "points", "x": [[i, i % 7] for i in range(20_000)], "y": [0, 1] * 10_000}
    heavy = server.submit({"data": points, "training": {"epochs": 0}})
    kept, watched = server.submit(endless()), server.submit(endless(scratch=True))
    with server.stream(watched) as socket:
        receive(socket)
        server.post(f"jobs/{watched}/resume")
        forgotten = server.submit(endless(scratch=True))
        listing = server.http.get("api/jobs")
        assert len(listing.content) < 10_000
        assert [job["id"] for job in listing.json()["jobs"]] == [forgotten, watched, kept, heavy]
        page = server.get("jobs", limit=1, offset=1, scratch=False)
        assert ([job["id"] for job in page["jobs"]], page["total"]) == ([heavy], 2)
        assert len(server.get(f"jobs/{heavy}")["spec"]["data"]["x"]) == 20_000

        def paused():
            return [job["id"] for job in server.get("jobs", status="paused")["jobs"]]

        assert wait_until(paused) == [forgotten]
    wait_until(lambda: paused() == [forgotten, watched])
    assert server.get(f"jobs/{kept}")["status"] in ("queued", "running")
