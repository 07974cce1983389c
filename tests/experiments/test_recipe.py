"""The default model, and the refit that ends it."""

import runpy

import numpy as np
import pandas as pd
import pytest

import descentlab
from descentlab.experiments.run import Run
from tests.experiments.runs import finish, start
from tests.oracle import Oracle
from tests.support.reference import assert_same_weights, assert_true_to_spec, uninterrupted

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
Y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * RNG.normal(size=300)
POINTS = {"source": "points", "x": X.tolist(), "y": Y.tolist()}
# It is still improving at its last epoch.
SHORT = {"data": POINTS, "training": {"epochs": 12, "patience": 50, "refit": True, "dropout": 0.1}}


def rmse(result, x, y):
    return np.sqrt(np.mean((result.predict(x) - y) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_line_is_fitted_about_as_well_as_by_least_squares(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5200, 6))
    y = x[:, 0] - 0.5 * x[:, 1] + rng.normal(size=len(x))
    result = descentlab.train(x[:200], y[:200], test_fraction=0)
    design = np.c_[x, np.ones(len(x))]
    line = design[200:] @ np.linalg.lstsq(design[:200], y[:200])[0]
    assert rmse(result, x[200:], y[200:]) < 1.1 * np.sqrt(np.mean((line - y[200:]) ** 2))


def test_many_rare_categories_do_not_hide_a_number():
    rng = np.random.default_rng(0)
    words = {name: [f"{name} {n}" for n in rng.integers(120, size=900)] for name in ("ward", "bus")}
    frame = pd.DataFrame({"size": rng.normal(size=900), **words}).assign(y=lambda f: f["size"])
    result = descentlab.train(frame, "y", inputs=["size", *words])
    assert result.metrics["test_mse"] < 0.01


def test_steps_and_curves_are_learnt():
    def truth(x):
        return np.sin(3 * x[:, 0]) + 2 * (x[:, 1] > 0.5) + x[:, 2] * x[:, 3]

    x = np.random.default_rng(0).uniform(-2, 2, size=(3000, 6))
    result = descentlab.train(x[:2000], truth(x[:2000]))
    assert rmse(result, x[2000:], truth(x[2000:])) < 0.2 * truth(x).std()


def test_with_no_test_rows_it_learns_every_row():
    """Each row has an input of its own, so a row that was never trained on cannot be right."""
    x, y = np.eye(60), np.random.default_rng(0).normal(size=60)
    result = descentlab.train(x, y, test_fraction=0)
    assert result.stopped_early
    assert result.sizes == {"train": 60, "validation": 0, "test": 0}
    unseen = start(data={**POINTS, "x": x.tolist(), "y": y.tolist(), "test_fraction": 0})
    unseen = unseen.setup.data.validation.index
    assert np.corrcoef(result.predict(x[unseen]), y[unseen])[0, 1] > 0.8
    again = descentlab.train(x, y, initial_weights=result.weights, epochs=0)
    assert again.sizes == result.sizes


def test_validation_scores_are_from_before_the_refit():
    result = descentlab.train(X, Y)
    assert result.refit["rows"] == result.sizes["train"] + result.sizes["validation"]
    assert result.metrics["validation_cost"] == result.history["validation_cost"].min()
    before = descentlab.train(X, Y, refit=False).metrics
    assert result.metrics["validation_rmse"] == before["validation_rmse"]
    test = start(data=POINTS).setup.data.test.index
    assert result.metrics["test_rmse"] == pytest.approx(rmse(result, X[test], Y[test]))
    mean = np.delete(Y, test).mean()
    constant = np.sqrt(np.mean((Y[test] - mean) ** 2))
    assert result.baselines["constant"]["test_rmse"] == pytest.approx(constant)


def test_a_refit_is_the_mean_of_the_oracles_weights_after_each_epoch():
    training = SHORT["training"] | {"dtype": "float64"}
    run = finish(data=POINTS, training=training)
    best, data = finish(data=POINTS, training=training | {"refit": False}), run.setup.data
    x, y = np.r_[data.train.x, data.validation.x], np.r_[data.train.y, data.validation.y]
    ends = []
    for epochs in range(1, run.summary()["refit"]["epochs"] + 1):
        oracle = Oracle(run.spec.model, best.kept.network.weights(), "QUADRATIC")
        oracle.train(x, y, run.spec.training.model_copy(update={"epochs": epochs}), 0)
        ends.append(oracle.flat())
    np.testing.assert_allclose(run.kept.network.flat(), np.mean(ends, axis=0), atol=1e-8)


@pytest.mark.parametrize("spec", [{"data": POINTS}, SHORT])
def test_slices_and_checkpoints_change_no_bit(spec):
    whole, run = finish(**spec), start(**spec)
    while not run.refit_due:
        run.advance(seconds=0)
    run.advance(seconds=0)
    assert run.status == "running"
    resumed = Run(run.setup, run.checkpoint())
    for each in (run, resumed):
        while each.status == "running":
            each.advance(seconds=0)
    for each in (run, resumed, Run(run.setup, run.checkpoint())):
        assert each.status == "done"
        assert (each.kept.network.flat() == whole.kept.network.flat()).all()
        assert each.summary()["metrics"] == whole.summary()["metrics"]


def test_a_longer_run_is_refitted_anew():
    run = finish(**SHORT)
    run.amend(run.spec.with_settings({"training.epochs": 30}))
    assert not run.is_refitted
    run.advance()
    whole = finish(**run.spec.model_dump())
    assert (run.kept.network.flat() == whole.kept.network.flat()).all()


def test_a_results_spec_file_script_and_weights_all_give_its_model(tmp_path):
    result = descentlab.train(X, Y)
    assert result.spec["data"]["bins"]
    rows = np.r_[X, X * 100]
    predicted = result.predict(rows)
    result.save(tmp_path / "run.json")
    result.save(tmp_path / "predict.py")
    for same in (
        descentlab.run(result.spec, X, Y),
        descentlab.load(tmp_path / "run.json"),
        descentlab.train(X, Y, initial_weights=result.weights, epochs=0),
    ):
        assert (same.predict(rows) == predicted).all()
    script = runpy.run_path(str(tmp_path / "predict.py"))
    np.testing.assert_allclose(script["predict"](rows), predicted, atol=1e-4)
    further = descentlab.train(X, Y, initial_weights=result.weights)
    assert further.history["test_mse"][0] == result.metrics["test_mse"]


@pytest.mark.parametrize("spec", [{"data": POINTS}, SHORT])
def test_the_server_refits_too(server, spec):
    job_id = server.finish(spec)
    assert_true_to_spec(server, job_id)
    run, _ = uninterrupted(spec)
    assert server.get(f"jobs/{job_id}/result")["refit"] == run.summary()["refit"]
    assert_same_weights(server.get(f"jobs/{job_id}/weights"), run.kept)
    assert_same_weights(server.get(f"jobs/{job_id}/weights", epoch=run.epoch), run.model)
    fork = server.post(f"jobs/{job_id}/fork", {"epoch": 3, "set": {"training.l1": 0}})["id"]
    server.wait(fork)
    assert_true_to_spec(server, fork)


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("model", "activation", "tanh"),
        ("training", "learning_rate", 0.01),
        ("training", "dropout", 0.0),
        ("training", "l1", 0.0),
        ("training", "batch_size", 32),
        ("training", "patience", 3),
        ("training", "refit", False),
    ],
)
def test_a_given_setting_wins_and_moves_no_other(section, name, value):
    expected = start(data=POINTS).spec.with_settings({f"{section}.{name}": value})
    assert start(data=POINTS, **{section: {name: value}}).spec == expected


def test_given_layers_see_the_columns_as_they_are():
    assert descentlab.train(X, Y, hidden=[5]).weights["layers"][0]["weight"].shape == (5, 3)


@pytest.mark.parametrize(
    "settings", [{"validation": (X[:50] + 0.1, Y[:50])}, {"validation_fraction": 0.3}]
)
def test_the_users_own_validation_rows_are_never_trained_on(settings):
    result = descentlab.train(X, Y, **settings)
    assert result.stopped_early
    assert "refit" not in result


@pytest.mark.parametrize(
    "settings",
    [{"patience": None}, {"validation_fraction": 0}, {"groups": np.arange(300) % 2}],
)
def test_it_does_without_validation_rows(settings):
    result = descentlab.train(X, Y, **settings)
    assert result.sizes["validation"] == 0
    assert result.metrics["test_rmse"] < result.baselines["constant"]["test_rmse"] / 2


def test_four_rows_are_enough():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert descentlab.train(x, y, test_fraction=0).predict(x).tolist() == y


def test_a_length_a_built_in_source_and_a_sweep_keep_the_plain_defaults():
    cell = descentlab.sweep(X, Y, axes={"width": [16]}, trials=1, workers=1).model()
    for result in (descentlab.train(X, Y, epochs=200), descentlab.train(data="sine"), cell):
        training = result.spec["training"]
        assert (result.epoch, result.spec["model"]["hidden"]) == (200, [16, 16])
        assert (training["patience"], training["l1"], training["dropout"]) == (None, 0, 0)


def test_a_custom_network_is_only_stopped_and_refitted():
    nn = pytest.importorskip("torch", reason="PyTorch is not installed").nn

    def make(width):
        return nn.Sequential(
            nn.Linear(3, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, 1)
        )

    result = descentlab.train(X, Y, network=make, workers=1)
    assert result.refit["rows"] == 225
    assert result.spec["training"]["l1"] == result.spec["training"]["dropout"] == 0
    assert result.metrics["test_rmse"] < result.baselines["linear"]["test_rmse"]
    assert descentlab.run(result.spec, X, Y, network=make, workers=1).metrics == result.metrics


def test_the_server_runs_the_default_model_for_its_whole_length(server):
    x = np.linspace(-1, 1, 60)
    data = {"source": "points", "x": x.tolist(), "y": (x > 0).astype(int).tolist()}
    job = server.wait(server.submit({"data": data, "training": {"patience": 1000}}))
    assert job["status"] == "done"
    assert job["epoch"] == job["epochs"] == job["spec"]["training"]["epochs"] > 200
