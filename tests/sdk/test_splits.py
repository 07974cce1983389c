"""The user's say in the split, and going on from a result without a leak."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import descentlab
from descentlab import Refusal
from descentlab.cli import app

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 6))
Y = X[:, 0] - 2 * X[:, 1] + 100
FLIPS = RNG.integers(2, size=240)
FRAME = pd.DataFrame(X[:, :2], columns=["a", "b"]).assign(level=Y)
# Sixty patients, each seen four times, whose measurements say who they are and nothing else.
PATIENT = np.repeat(np.arange(60), 4)
VISITS = X[PATIENT] + RNG.normal(0, 0.01, X.shape)
SHORT = {"epochs": 5}
MEMORISE = {"hidden": [64, 64], "epochs": 300}


def rmse(result, x, y):
    return np.sqrt(np.mean((result.predict(x) - y) ** 2))


@pytest.mark.parametrize("form", ["arrays", "frame and targets", "frame with target", "files"])
def test_own_rows_test_and_validate(form, tmp_path):
    cuts = {"train": slice(150), "validation": slice(150, 190), "test": slice(190, None)}
    x, y = (X, Y) if form == "arrays" else (FRAME[["a", "b"]], FRAME["level"])
    parts = {name: (x[cut], y[cut]) for name, cut in cuts.items()}
    given = dict(parts)
    if form in ("frame with target", "files"):
        given = {name: FRAME[cut] for name, cut in cuts.items()}
        for name in given if form == "files" else ():
            given[name].iloc[:, :: -1 if name == "test" else 1].to_csv(tmp_path / name, index=False)
            given[name] = tmp_path / name
        given["train"] = given["train"], "level"
    result = descentlab.train(*given.pop("train"), **given, **SHORT)
    assert result.sizes == {"train": 150, "validation": 40, "test": 50}
    for name, rows in parts.items():
        assert result.metrics[f"{name}_rmse"] == pytest.approx(rmse(result, *rows), rel=1e-4)


def test_the_command_takes_a_test_file(tmp_path):
    FRAME[:200].to_csv(tmp_path / "a.csv", index=False)
    FRAME[200:].to_csv(tmp_path / "b.csv", index=False)
    (tmp_path / "spec.json").write_text(json.dumps({"training": SHORT}))
    files = {"table": "a.csv", "test": "b.csv", "out": "r.json"}
    options = [f"--{name}={tmp_path / file}" for name, file in files.items()]
    done = CliRunner().invoke(app, ["run", str(tmp_path / "spec.json"), "--target=level", *options])
    assert done.exit_code == 0, done.output
    result = descentlab.load(tmp_path / "r.json")
    assert result.metrics["test_rmse"] == pytest.approx(rmse(result, FRAME[200:], Y[200:]), 1e-4)


def test_a_shared_identifier_keeps_its_rows_together_by_default():
    table = pd.DataFrame(VISITS).add_prefix("m").assign(ill=FLIPS[PATIENT])
    table["patient_id"] = [f"P{number:03}" for number in PATIENT]
    honest = descentlab.train(table, "ill", **MEMORISE)
    assert honest.spec["data"]["group_by"] == "patient_id"
    assert "'patient_id' are kept together" in repr(honest)
    assert honest.metrics["test_accuracy"] < 0.8
    assert descentlab.train(table, "ill", group_by=False, **MEMORISE).metrics["test_accuracy"] > 0.9


def test_groups_of_arrays_stay_together_and_must_be_given_again(tmp_path):
    rows, groups = (VISITS, FLIPS[PATIENT]), [f"p{number}" for number in PATIENT]
    result = descentlab.train(*rows, groups=groups, **MEMORISE)
    assert result.metrics["train_accuracy"] == 1
    assert result.metrics["test_accuracy"] < 0.8
    assert descentlab.run(result.spec, *rows, groups=groups).metrics == result.metrics
    with pytest.raises(Refusal, match="groups="):
        descentlab.run(result.spec, *rows)
    assert descentlab.load(result.save(tmp_path / "r"), *rows, groups=groups).plot("fit").data


def test_the_latest_rows_test():
    table = FRAME.assign(day=RNG.permutation(240) * 1.5)
    result = descentlab.train(table, "level", order_by="day", **SHORT)
    latest = table.nlargest(60, "day")
    assert result.metrics["test_rmse"] == pytest.approx(rmse(result, latest, latest.level), 1e-4)


def test_a_column_gives_the_parts_and_is_no_input():
    table = FRAME.assign(use=["Train", "test", "train", "val"] * 60)
    result = descentlab.train(table, "level", part_from="use", **SHORT)
    assert result.sizes == {"train": 120, "validation": 60, "test": 60}
    tested = FRAME[1::4]
    assert result.metrics["test_rmse"] == pytest.approx(rmse(result, tested, tested.level), 1e-4)
    with pytest.raises(Refusal, match="but it has 'spare'"):
        descentlab.train(table.replace("val", "spare"), "level", part_from="use")


def test_a_search_validates_on_each_fold():
    search = descentlab.sweep(X, Y, axes={"width": [2, 8]}, folds=4, **SHORT)
    assert [entry["trials"] for entry in search.ranking] == [4, 4]
    assert {cell["sizes"]["validation"] for cell in search.cells} == {45}
    third = search.model(width=8, trial=2)
    assert (third.spec["data"]["fold"], third.metrics) == (2, search.cells[5]["metrics"])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"test": X}, r"test=\(x, y\)"),
        ({"test": (X[:, :2], Y)}, "same form"),
        ({"test": (X, Y[:5])}, "240 rows but y has 5"),
        ({"groups": [1, 2]}, "each of the 240 rows"),
        ({"groups": np.zeros(240)}, "2 different values"),
    ],
)
def test_a_slip_is_named(given, words):
    with pytest.raises(Refusal, match=words):
        descentlab.train(X, Y, **given, **SHORT)


@pytest.fixture(scope="module")
def memorised():
    return descentlab.train(X, FLIPS, activation="relu", **MEMORISE)


def test_going_on_keeps_the_model_the_scaling_and_the_split(memorised):
    again = descentlab.train(X, FLIPS, initial_weights=memorised.weights, seed=7, epochs=0)
    assert memorised.metrics["train_accuracy"] == 1
    assert again.metrics == memorised.metrics
    assert descentlab.run(again.spec, X, FLIPS).metrics == memorised.metrics
    others = descentlab.train(
        3 * X + 5, FLIPS, initial_weights=memorised.weights, test_fraction=0, epochs=0
    )
    np.testing.assert_array_equal(others.probabilities(X), memorised.probabilities(X))


@pytest.mark.parametrize(
    ("rows", "settings", "words"),
    [
        (240, {"activation": "tanh"}, "other layers or activations"),
        (240, {"standardize": False}, "bring their scaling"),
        (240, {"data": {"seed": 5}}, "learnt from"),
        (240, {"test_fraction": 0.5}, "learnt from"),
        (200, {}, "trained on other rows"),
    ],
)
def test_going_on_in_a_way_that_would_mislead_is_refused(memorised, rows, settings, words):
    with pytest.raises(Refusal, match=words):
        descentlab.train(X[:rows], FLIPS[:rows], initial_weights=memorised.weights, **settings)


def test_going_on_over_rest_keeps_the_split(server):
    spec = {"data": {"source": "moons"}, "model": {"activation": "gelu"}, "training": SHORT}
    first = server.finish(spec)
    weights = server.get(f"jobs/{first}/weights")
    del weights["epoch"]
    going_on = {"data": spec["data"], "training": {"epochs": 0}, "initial_weights": weights}
    second = server.finish(going_on | {"seed": 3})
    results = [server.get(f"jobs/{job}/result") for job in (first, second)]
    assert results[0]["metrics"] == results[1]["metrics"]


def test_going_on_with_the_rows_shuffled_cannot_test_on_them(memorised):
    with pytest.raises(Refusal, match="another order"):
        descentlab.train(
            X[::-1], FLIPS[::-1], initial_weights=memorised.weights, test_fraction=0.25
        )


def test_test_rows_that_are_copies_of_training_rows_are_counted():
    def notes(test):
        return descentlab.train(X[:100], FLIPS[:100], test=(X[test], FLIPS[test]), epochs=0).data[
            "notes"
        ]

    assert notes(slice(70, 110)) == ["30 of the 40 test rows are also training rows."]
    assert notes(slice(100, 140)) == []
