"""Rows and settings in the forms that researchers have them in."""

import numpy as np
import pandas as pd
import pytest

import descentlab
from descentlab import Refusal

X = np.random.default_rng(0).normal(size=(200, 3))
POSITIVE = X[:, 0] > 0
SUM = 100 + X @ [10, 20, 30]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
WORDS = np.where(POSITIVE, "cat", "dog")
BOTH = pytest.mark.parametrize("x", [X, FRAME], ids=["array", "frame"])


def fit(x, y, **settings):
    return descentlab.train(x, y, **{"hidden": [], "learning_rate": 0.05, "epochs": 80, **settings})


@BOTH
@pytest.mark.parametrize(
    "y",
    [
        POSITIVE,
        POSITIVE * 1,
        POSITIVE * 2.0 - 1,
        WORDS,
        WORDS.tolist(),
        WORDS[:, None],
        np.where(POSITIVE, "007", "7"),
        np.where(POSITIVE, "NA", "EU"),
        np.where(POSITIVE, "a", "A"),
        np.where(POSITIVE, "True", "False"),
        pd.Series(POSITIVE, dtype="boolean"),
        pd.Series(POSITIVE, dtype=object),
        pd.Categorical(WORDS),
    ],
)
def test_labels_come_back_as_they_were_given(x, y):
    result = fit(x, y)
    assert result.task == "classification"
    assert np.mean(result.predict(x).astype(object) == np.asarray(y, object).ravel()) > 0.95


@BOTH
def test_marks_are_a_quantity_unless_they_are_categorical_or_called_classes(x):
    marks = np.arange(200) % 6 + 3
    assert fit(x, marks, epochs=0).task == "regression"
    assert fit(x, pd.Series(marks, dtype="category"), epochs=0).classes == [3, 4, 5, 6, 7, 8]
    assert fit(x, marks, epochs=0, task="classification").classes == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        np.asfortranarray(X),
        X.reshape(200, 3, 1),
        FRAME,
        pd.DataFrame(X),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
        FRAME.to_records(index=False),
    ],
)
def test_every_form_of_the_same_rows_gives_the_same_model(x):
    assert np.array_equal(fit(x, SUM).predict(x), fit(X, SUM).predict(X))


def test_a_file_gives_the_model_of_its_frame(tmp_path):
    table = FRAME.round(6).assign(pet=WORDS, total=SUM.round(6))
    table.loc[::9, "b"], table.loc[::7, "pet"] = None, None
    table.to_csv(path := tmp_path / "rows.csv", index=False, sep=";", decimal=",")
    from_file, from_frame = fit(path, "total"), fit(table, "total")
    assert from_file.data["hash"] == from_frame.data["hash"]
    assert np.array_equal(from_file.predict(path), from_frame.predict(table))


@pytest.mark.parametrize("x", [X[:, 0], X[:, 0].tolist(), FRAME["a"]])
def test_one_input_needs_no_second_axis(x):
    assert fit(x, 3 * X[:, 0] + 7).predict([0, 1]) == pytest.approx([7, 10], abs=0.01)


@BOTH
def test_many_outputs_come_back_in_their_own_units(x):
    y = np.column_stack([SUM, 1e-3 * X[:, 1], -X[:, 2]])
    assert (np.abs(fit(x, y).predict(x) - y) / y.std(axis=0)).max() < 0.02


def test_gaps_are_filled_with_the_training_mean_however_they_are_written():
    x = X + 5
    x[::10, 1] = np.nan
    result = fit(x, SUM, test_fraction=0)
    assert "20" in result.data["notes"][0]
    filled = result.predict([[5, np.nanmean(x[:, 1]), 5]])
    for rows in (
        [[5, None, 5]],
        [[5, np.nan, 5]],
        [np.array([5, np.nan, 5])],
        np.array([5, np.nan, 5]),
    ):
        assert result.predict(rows) == pytest.approx(filled)
    for same in (x.tolist(), np.ma.masked_invalid(x), np.where(np.isnan(x), None, x).tolist()):
        assert fit(same, SUM, epochs=0).data["hash"] == result.data["hash"]


def test_categorical_columns_are_one_hot():
    codes = np.arange(200) % 3
    table = pd.DataFrame({"size": pd.Categorical(codes), "noise": X[:, 0]})
    result = fit(table, np.array([5.5, 0.5, 9.5])[codes])
    rows = {"noise": [0, 0, 0], "size": [0, 1, 2]}
    assert result.predict(rows) == pytest.approx([5.5, 0.5, 9.5], abs=0.05)


def test_a_frame_is_matched_by_name():
    result = fit(FRAME, SUM)
    expected = result.predict(X)
    assert np.array_equal(result.predict(FRAME[["c", "a", "b"]].assign(more=1)), expected)
    assert result.predict(FRAME.iloc[0][::-1]) == pytest.approx(expected[:1])
    with pytest.raises(Refusal, match="no 'a', 'b', 'c'"):
        result.predict(FRAME.set_axis(["p", "q", "r"], axis=1))
    with pytest.raises(Refusal, match="3 values"):
        result.predict(X[:, :2])


def test_a_result_does_not_change_with_the_callers_arrays():
    x, y = X.copy(), SUM.copy()
    result = descentlab.sweep(x, y, axes={"width": [2]}, trials=1, epochs=5)
    x[:], y[:] = 0, 0
    assert result.model().metrics == result.cells[0]["metrics"]


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X.T, SUM, "x has 3 rows but y has 200"),
        (FRAME, SUM[:5], "x has 200 rows but y has 5"),
        ([[1, 2], [3]], [1, 2], "same number of inputs"),
        (FRAME, [[1], [1, 2]] * 100, "same number of numbers"),
        (X, np.where(POSITIVE, SUM, np.nan), "no target"),
        (X, [np.nan, *WORDS[1:].tolist()], "no target"),
        (np.where(X > 2, np.inf, X), SUM, "within"),
        (X * np.nan, SUM, "Every input is a gap"),
        (X, "a", "Only a table has columns"),
        (X, iter(SUM), "lists, arrays or columns"),
        (FRAME, "aa", "Did you mean 'a'"),
        (FRAME, None, "Name the column"),
        (FRAME, FRAME["a"], "cannot be an input"),
        (FRAME, ["a"] * 200, "at least two classes"),
        ([], [], "Give rows"),
        (None, SUM, "inputs too"),
        ("absent.csv", "y", "absent.csv cannot be read"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(x, y, message):
    with pytest.raises(Refusal, match=message):
        descentlab.train(x, y)


def test_a_setting_can_be_written_in_three_ways():
    nested = descentlab.train(model={"hidden": [3]}, training={"epochs": 2}, data={"noise": 0.3})
    alone = descentlab.train(hidden=(np.int64(3),), epochs=2, noise=np.float64(0.3))
    dotted = descentlab.train(**{"model.hidden": [3], "training.epochs": 2, "data.noise": 0.3})
    assert nested.spec == alone.spec == dotted.spec
    assert nested.epoch == 2
    assert "history" in nested
    assert "ranking" not in nested


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lr": 0.1}, "lr: .* training.learning_rate"),
        ({"training": {"epoch": 3}}, "training.epoch: .* training.epochs"),
        ({"model": {"epochs": 3}}, "model.epochs: .* training.epochs"),
        ({"width": 8}, "width: .* hidden="),
        ({"optimiser": "sgd"}, "training.optimizer"),
        ({"axes": {}}, "axes: There is no such setting here"),
        ({"epochs": 3, "training": {"epochs": 4}}, "given twice"),
        ({"activation": "ReLU"}, "'relu'"),
        ({"kind": "sweep"}, "kind"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_settings_are_refused_with_a_way_out(settings, message):
    with pytest.raises(Refusal, match=message):
        descentlab.train(X, SUM, **settings)


def test_divergence_warns_and_keeps_finite_weights():
    with pytest.warns(RuntimeWarning, match="learning rate"):
        result = fit(X, SUM, optimizer="sgd", learning_rate=100)
    assert result.status == "diverged"
    assert np.isfinite(result.predict(X)).all()
