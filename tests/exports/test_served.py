"""The server's exports and the client, against a real server."""

import json
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import descentlab
from descentlab import Refusal
from descentlab.experiments.kinds import KINDS
from tests.support.server import wait_until

CARS = files("descentlab.data") / "builtin" / "auto-mpg.csv"
ENDLESS = {"training": {"epochs": 1_000_000}}


@pytest.fixture
def lab(server):
    with descentlab.Client(server.url) as client:
        yield client


def timeless(content):
    return {**json.loads(content), "seconds": None}


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "train", "training": {"epochs": 60, "patience": 2}},
        {"kind": "sweep", "axes": {"width": [2, 3]}, "trials": 2, "training": {"epochs": 5}},
        {"kind": "ntk", "widths": [4, 8], "trials": 1, "training": {"epochs": 5}},
    ],
    ids=lambda spec: spec["kind"],
)
def test_a_server_exports_what_python_does(lab, spec):
    job, local = lab.submit(spec), descentlab.run(spec)
    remote = job.wait()
    for name in KINDS[spec["kind"]].exports:
        if name == "result.json":
            assert timeless(job.export(name)) == timeless(local.export(name))
        elif name != "result.safetensors":
            assert job.export(name) == local.export(name) == remote.export(name), name


@pytest.mark.parametrize("target", ["mpg", "origin"])
def test_the_script_and_the_loaded_weights_predict_as_the_server_does(lab, target):
    job = lab.submit(
        {}, CARS, target=target, epochs=10, reading={"types": {"cylinders": "category"}}
    )
    loaded, script = job.wait(), {"__name__": "model"}
    exec(job.export("predict.py"), script)
    rows = pd.read_csv(CARS)[::20].to_dict("records")
    rows[0] |= {"horsepower": None, "cylinders": None}
    served = lab.request("POST", f"jobs/{job.id}/predict", {"x": rows}).json()["predictions"]
    assert loaded.predict(rows).tolist() == served
    assert script["predict"](rows) == pytest.approx(served, rel=1e-5)


def test_a_running_job_exports_the_weights_of_its_last_exported_epoch(lab):
    job = lab.submit(ENDLESS, pace=200)
    try:
        wait_until(lambda: job.info()["epoch"] > 3)
        partial = job.result()
    finally:
        job.delete()
    assert partial.status == "running"
    assert len(partial.history["train_cost"]) == partial.epoch + 1
    np.testing.assert_equal(partial.weights, descentlab.train(epochs=partial.epoch).weights)


def test_an_exported_spec_repeats_a_run_that_was_changed_on_the_way(lab):
    job = lab.submit({"start_paused": True, "scratch": True}, epochs=6)
    lab.request("POST", f"jobs/{job.id}/step", params={"epochs": 2})
    wait_until(lambda: job.info()["epoch"] == 2)
    lab.request("PATCH", f"jobs/{job.id}", {"training.learning_rate": 0.3})
    job.resume()
    weights, spec = job.wait().weights, json.loads(job.export("spec.json"))
    np.testing.assert_equal(descentlab.run(spec).weights, weights)
    np.testing.assert_equal(lab.submit(spec).wait().weights, weights)


def test_a_diverged_run_exports_its_last_finite_weights(lab):
    result = lab.submit({}, data="sine", optimizer="sgd", learning_rate=5).wait()
    assert result.status == "diverged"
    assert np.isfinite(result.predict([0, 1])).all()


def test_a_files_name_comes_safely_from_the_jobs(lab):
    job = lab.submit({"name": '../"Größe"\r\nX: 1'}, epochs=0)
    headers = lab.request("GET", f"jobs/{job.id}/export/spec.json").headers
    name = "Gr%C3%B6%C3%9Fe-X-1-spec.json"
    assert headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{name}"


def test_refusals_keep_their_field_and_message(lab):
    with pytest.raises(Refusal) as caught:
        lab.submit({}, learning_rate=float("nan"))
    assert caught.value.field == "training.learning_rate"
    with pytest.raises(Refusal, match="as CSV first"):
        lab.submit({}, pd.read_csv(CARS), target="mpg")
    with pytest.raises(Refusal, match="train job has no cells"):
        lab.submit({}, epochs=0).export("cells.csv")
    with pytest.raises(Refusal, match="no such job"):
        lab.job("absent").wait()


def test_waiting_outlasts_a_pause_and_ends_with_a_cancelled_result(lab):
    job = lab.submit(ENDLESS, pace=50)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(job.wait)
        try:
            wait_until(lambda: job.info()["epoch"] > 0)
            job.pause()
            assert wait([waiting], timeout=0.6).not_done
        finally:
            job.cancel()
    assert waiting.result().status == "cancelled"


def test_a_stream_outlasts_a_restart_behind_a_login(start_server):
    server = start_server(token="a-long-secret")
    port = server.url.rpartition(":")[2]
    with descentlab.Client(server.url) as stranger, pytest.raises(Refusal):
        stranger.submit({})
    with descentlab.Client(f"{server.url}/join.html#token={server.token}") as lab:
        job, epochs, restarted = lab.submit({}, epochs=40, pace=10), [], False
        for message in job.stream(patience=240):
            epochs += message.get("epochs", [])
            if len(epochs) > 2 and not restarted:
                server.stop()
                with pytest.raises(ConnectionError, match="No server answers"):
                    job.info()
                restarted = start_server(token=server.token, port=port)
                lab.request("PATCH", f"jobs/{job.id}", {"pace": None})
    assert epochs == list(range(41))
