import numpy as np
import pytest

from descentlab.content.presets import PRESETS

X = np.linspace(-3, 3, 40)[:, None]
WAVE = {"source": "points", "x": X.tolist(), "y": np.sin(2 * X[:, 0]).tolist()}
SWEEP = {
    "kind": "sweep",
    "data": {**WAVE, "task": "regression"},
    "training": {"epochs": 300},
    "axes": {"width": [8, 2, 4], "data.label_noise": [0, 0.2]},
    "trials": 3,
}


@pytest.fixture(scope="module")
def job(server):
    return f"jobs/{server.finish(SWEEP)}"


@pytest.fixture(scope="module")
def cells(server, job):
    return server.get(f"{job}/result")["cells"]


def by_epoch(metrics):
    """Those that a curve has too."""
    return {name: value for name, value in metrics.items() if not name.endswith("_rmse")}


def metrics_of(server, spec):
    return server.get(f"jobs/{server.finish(spec)}/result")["metrics"]


def test_every_preset_is_listed_and_each_sweep_among_them_can_start(server):
    listed = server.get("presets")
    assert [preset["name"] for preset in listed] == list(PRESETS)
    sweeps = {one["name"]: one["spec"] for one in listed if one["spec"].get("kind") == "sweep"}
    sizes = {name: server.post("estimate", spec)["cells"] for name, spec in sweeps.items()}
    assert sizes["double-descent-width"] == 13 * 20
    assert sizes["auto-mpg-full"] == 15 * 2 * 10


def test_an_estimate_shares_the_work_among_the_cores_but_cannot_split_a_cell(server):
    long = {"kind": "sweep", "training": {"epochs": 100_000}, "axes": {"width": [64]}}
    one, ten = (server.post("estimate", {**long, "trials": trials}) for trials in (1, 10))
    assert (ten["cells"], ten["workers"]) == (10, 2)
    assert ten["cpu_seconds"] == pytest.approx(10 * one["cpu_seconds"])
    assert one["seconds"] == pytest.approx(one["cpu_seconds"], rel=0.1)
    assert ten["seconds"] == pytest.approx(ten["cpu_seconds"] / 2, rel=0.1)


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"kind": "train"}, "kind"),
        ({**SWEEP, "axes": {"data.train_size": [10, 31]}}, "axes.data.train_size"),
        ({**SWEEP, "axes": {"training.speed": [1]}}, "axes.training.speed"),
        ({**SWEEP, "axes": {"width": list(range(1, 100))}, "trials": 1000}, "axes"),
    ],
)
def test_an_estimate_names_what_cannot_run(server, spec, field):
    answer = server.http.post("api/estimate", json=spec)
    assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_curves_come_in_pages_and_end_with_their_cells_scores(server, job, cells):
    pages = [server.get(f"{job}/curves", offset=offset, limit=10) for offset in (0, 10, 20)]
    assert [(len(page["curves"]), page["total"]) for page in pages] == [(10, 18), (8, 18), (0, 18)]
    for curve, cell in zip(pages[0]["curves"] + pages[1]["curves"], cells, strict=True):
        assert (curve["epochs"][0], curve["epochs"][-1]) == (0, 300)
        assert {name: at[-1] for name, at in curve["history"].items()} == by_epoch(cell["metrics"])


def test_the_same_cells_can_be_seen_along_another_axis(server, job, cells):
    by_noise = server.get(f"{job}/summaries", along="data.label_noise")
    by_epoch = server.get(f"{job}/summaries", along="epochs", offset=1, step=2)
    noisy = [{"width": width, "data.label_noise": 0.2} for width in (8, 2, 4)]
    medians = [
        np.median([c["metrics"]["test_mse"] for c in cells if c["at"] == at]) for at in noisy
    ]

    assert (by_noise["curve_count"], by_epoch["curve_count"]) == (3, 6)
    assert [curve["at"] for curve in by_epoch["summaries"]] == noisy
    for found in (by_noise, by_epoch):
        assert [curve["test"]["median"][-1] for curve in found["summaries"]] == medians


def test_a_cells_spec_trains_that_very_model_to_any_epoch(server, job, cells):
    assert metrics_of(server, server.get(f"{job}/cells/15/spec")) == cells[15]["metrics"]
    (curve,) = server.get(f"{job}/curves", offset=15, limit=1)["curves"]
    earlier = server.get(f"{job}/cells/15/spec", epoch=curve["epochs"][30])
    then = {name: at[30] for name, at in curve["history"].items()}
    assert by_epoch(metrics_of(server, earlier)) == then


def test_an_exact_fit_opens_as_a_run_with_its_scores(server):
    exact = {**SWEEP, "method": "random_features", "training": {}, "ridge": 0.1}
    job = f"jobs/{server.finish(exact)}"
    opened = metrics_of(server, server.get(f"{job}/cells/7/spec"))
    assert opened == pytest.approx(server.get(f"{job}/result")["cells"][7]["metrics"])


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("cells/18/spec", "index"),
        ("cells/-1/spec", "index"),
        ("cells/0/spec?epoch=301", "epoch"),
        ("summaries?along=depth", "along"),
        ("curves?limit=201", "limit"),
    ],
)
def test_what_a_sweep_does_not_have_is_refused(server, job, path, field):
    answer = server.http.get(f"api/{job}/{path}")
    assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_a_run_has_no_cells(server):
    run = server.finish({"training": {"epochs": 0}})
    for path in ("curves", "summaries?along=epochs", "cells/0/spec"):
        assert server.http.get(f"api/jobs/{run}/{path}").status_code == 409
