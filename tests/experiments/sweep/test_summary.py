import json
from copy import deepcopy

import numpy as np
import pytest

from descentlab.experiments.setup import resolve
from descentlab.experiments.study import Cell
from descentlab.experiments.sweep.statistics import bias_and_variance
from descentlab.experiments.sweep.summary import curves, summarise

CARS = {"source": "auto_mpg", "label_noise": 0.2}
EXACT = {"method": "random_features", "model": {"activation": "tanh"}, "trials": 10}
RATES = {
    "data": CARS,
    "model": {"hidden": [8], "activation": "relu"},
    "training": {"optimizer": "sgd", "epochs": 20},
    "axes": {"training.learning_rate": [1e-5, 0.03, 1e4]},
    "search": True,
    "trials": 3,
}


@pytest.fixture(scope="module")
def by_width(sweep):
    axes = {"ridge": [0, 10], "width": [400, 5, 10, 20, 30, 40, 50, 80]}
    return sweep({**EXACT, "data": {**CARS, "train_size": 40}, "axes": axes})


@pytest.fixture(scope="module")
def rates(sweep):
    return sweep(RATES)


def test_the_peak_and_threshold_lie_where_features_equal_rows(by_width):
    bare = by_width.result["summaries"][0]
    assert bare["x"] == [5, 10, 20, 30, 40, 50, 80, 400]
    assert bare["threshold"] == {"x": 40, "parameters": 40}
    assert bare["verdict"]["peak"]["x"] == 40
    assert np.argmax(bare["weight_norm"]["median"]) == np.argmax(bare["variance"]) == 4
    assert "at width 40" in by_width.result["verdict"]["text"]
    assert by_width.result["verdict"]["at"] == {"ridge": 0}


def test_ridge_removes_the_peak(by_width):
    ridged = by_width.result["summaries"][1]
    assert ridged["verdict"]["outcome"] == "no peak found"
    assert ridged["threshold"] is None


def test_bands_are_statistics_of_the_cells(by_width):
    errors = [
        r["metrics"]["test_mse"] for r in by_width.records if r["at"] == {"ridge": 0, "width": 20}
    ]
    test = by_width.result["summaries"][0]["test"]
    assert [test[name][2] for name in ("mean", "low", "median", "high")] == pytest.approx(
        [np.mean(errors), *np.quantile(errors, [0.25, 0.5, 0.75])]
    )


def test_more_rows_undo_the_fit_at_the_threshold(sweep):
    model = {"hidden": [40], "activation": "tanh"}
    axes = {"data.train_size": [10, 30, 40, 60, 200]}
    result = sweep({**EXACT, "data": CARS, "model": model, "axes": axes}).result
    assert result["verdict"]["threshold"]["x"] == result["verdict"]["peak"]["x"] == 40


def test_any_part_of_a_sweep_has_a_summary_in_plain_json(by_width, rates):
    for done in (by_width, rates):
        for cells in (done.cells[:0], done.cells[:1], done.cells[-1:], done.cells[::2]):
            for along in (None, "epochs") if done is rates else (None, "ridge"):
                result = summarise(done.spec.with_settings({"along": along}), cells)
                json.dumps(result, allow_nan=False)
                assert not result["verdict"]["final"]
        assert summarise(done.spec, done.cells[::-1]) == done.result


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"trials": 2}, "at least 3 trials"),
        ({"axes": {"width": [1, 2]}}, "three values"),
        ({"axes": {"model.activation": ["relu", "tanh", "sine"]}}, "no order"),
        ({"data": {"test_fraction": 0}}, "no test rows"),
    ],
)
def test_a_verdict_says_why_it_cannot_tell(sweep, settings, reason):
    verdict = sweep({"training": {"epochs": 1}, "trials": 3, **settings}).result["verdict"]
    assert verdict["outcome"] == "no peak found"
    assert reason in verdict["text"]


def test_a_diverged_cell_is_shown_and_never_averaged_in(rates):
    blown = rates.records[2]
    assert blown["status"] == "diverged"
    assert set(blown["metrics"].values()) == {None}
    summary = rates.result["summaries"][0]
    assert (summary["trials"], summary["diverged"]) == ([3, 3, 0], [0, 0, 3])
    assert summary["test"]["mean"][2] is None

    mixed = deepcopy(rates.cells)
    mixed[1].record["status"] = "diverged"
    others = [rates.cells[index].arrays["test_mse"] for index in (4, 7)]
    over_epochs = curves(rates.spec.with_settings({"along": "epochs"}), mixed)["summaries"][1]
    assert over_epochs["test"]["mean"] == pytest.approx(np.mean(others, axis=0))
    assert summarise(rates.spec, mixed)["summaries"][0]["test"]["mean"][1] == pytest.approx(
        np.mean(others, axis=0)[-1]
    )


def test_a_search_ranks_by_validation_error_whatever_the_test_rows_say(rates):
    misleading = deepcopy(rates.cells)
    for cell in misleading[1::3]:
        cell.record["metrics"].update(test_mse=99.0, test_cost=99.0)
    ranking = summarise(rates.spec, misleading)["ranking"]
    assert [entry["at"]["training.learning_rate"] for entry in ranking] == [0.03, 1e-5, 1e4]
    scores = {index: rates.records[index]["metrics"]["validation_mse"] for index in (1, 4, 7)}
    assert ranking[0]["validation_error"] == pytest.approx(np.mean(list(scores.values())))
    assert ranking[0]["cell"] == min(scores, key=scores.get)
    assert rates.records[0]["sizes"]["validation"] > 0


def test_one_lucky_trial_does_not_win_for_a_setting_that_diverges(rates):
    shaky = deepcopy(rates.cells)
    shaky[1].record["status"] = "diverged"
    assert summarise(rates.spec, shaky)["ranking"][0]["at"] == {"training.learning_rate": 1e-5}


def test_no_trial_of_a_search_validates_on_anothers_test_rows(rates):
    first, second = (resolve(rates.train_spec(index), rates.library) for index in (1, 4))
    assert first.spec.seed != second.spec.seed
    assert first.data.test.index.tolist() == second.data.test.index.tolist()


def probed(draw, trials=12):
    rng = np.random.default_rng(0)
    rows = [np.sort(rng.choice(4000, 1000, replace=False)) for _ in range(trials)]
    return [Cell(0, {}, {"probe_rows": each, "probe_residuals": draw(rng, each)}) for each in rows]


def test_bias_and_variance_are_recovered_from_overlapping_test_rows():
    def residuals(rng, rows):
        return np.where(rows % 2, 0.5, -0.5)[:, None] + rng.normal(0, 0.3, (len(rows), 2))

    assert bias_and_variance(probed(residuals)) == pytest.approx((0.25, 0.09), abs=0.01)


def test_a_bias_that_the_variance_drowns_is_not_reported():
    cells = probed(lambda rng, rows: rng.normal(0.1, 50, (len(rows), 1)))
    bias, variance = bias_and_variance(cells)
    assert np.isnan(bias)
    assert variance == pytest.approx(2500, rel=0.1)


@pytest.mark.parametrize("data", [CARS, {"source": "sine"}, {"source": "spiral", "classes": 3}])
def test_bias_and_variance_add_up_to_about_the_test_rows_mse(sweep, data):
    done = sweep({**EXACT, "data": data, "axes": {"width": [3]}, "ridge": 1})
    summary = done.result["summaries"][0]
    mse = np.mean([record["metrics"]["test_mse"] for record in done.records])
    assert summary["bias"][0] + summary["variance"][0] == pytest.approx(mse, rel=0.15)


def test_a_classifiers_bias_and_variance_are_those_of_its_probabilities(sweep):
    data, training = {"source": "moons", "seed": 1}, {"cost": "quadratic", "epochs": 3}
    done = sweep({"data": data, "training": training, "axes": {"width": [3, 4]}})
    summary = done.result["summaries"][0]
    mse = 2 * np.mean([record["metrics"]["test_cost"] for record in done.records[::2]])
    assert summary["bias"][0] + summary["variance"][0] == pytest.approx(mse, rel=1e-4)


def test_kernel_predictors_are_scored_on_each_starting_network(sweep):
    """A model with no hidden layer is its own linearisation, so all are least squares."""
    predictors = ["linearized", "min_norm", "infinite"]
    settings = {"data": CARS, "model": {"hidden": []}, "training": {"epochs": 1}, "trials": 1}
    done = sweep(
        {**settings, "axes": {"data.train_size": [50, 99]}, "kernel_predictors": predictors}
    )
    data = resolve(done.train_spec(1), done.library).data
    train, test = (np.column_stack([r.x, np.ones(len(r))]) for r in (data.train, data.test))
    mse = np.mean((test @ np.linalg.lstsq(train, data.train.y)[0] - data.test.y) ** 2)
    kernel = done.result["summaries"][0]["kernel"]
    assert kernel["linearized"]["test"]["mean"][1] == pytest.approx(mse, rel=1e-4)
    assert kernel["min_norm"]["test"]["mean"][1] == pytest.approx(mse, rel=1e-4)
    assert kernel["infinite"]["test"]["mean"] == [None, None]
    assert "no infinite-width limit" in done.result["notes"][0]
