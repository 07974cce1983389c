"""Real sweeps whose test error has no peak."""

import pytest

CARS = {"source": "auto_mpg", "label_noise": 0.2}
EXACT = {"method": "random_features", "data": CARS, "trials": 10}
WITHOUT_A_PEAK = {
    "more rows for a linear fit": {
        **EXACT,
        "model": {"hidden": []},
        "axes": {"data.train_size": [40, 60, 90, 140, 200, 294]},
    },
    "only the way up to the threshold": {
        **EXACT,
        "data": {**CARS, "train_size": 60},
        "axes": {"width": [1, 2, 4, 8, 16, 32, 48]},
    },
    "only the way down from it": {
        **EXACT,
        "data": {**CARS, "train_size": 30},
        "axes": {"width": [45, 60, 100, 200, 400]},
    },
    "flat but for each width's own draws": {
        **EXACT,
        "data": {"source": "moons", "samples": 80, "noise": 0.3},
        "ridge": 1,
        "axes": {"width": [100, 101, 102, 103, 104, 105, 106, 107]},
    },
    "plain overfitting": {
        "data": {**CARS, "train_size": 60},
        "model": {"hidden": [16], "activation": "relu"},
        "training": {"epochs": 300, "batch_size": "full"},
        "axes": {},
        "trials": 10,
    },
}


@pytest.mark.parametrize("name", WITHOUT_A_PEAK)
def test_no_peak_is_found(sweep, name):
    for seed in range(3):
        verdict = sweep({**WITHOUT_A_PEAK[name], "seed": seed}).result["verdict"]
        assert verdict["outcome"] == "no peak found"
        assert "stand clear of the trials' noise" in verdict["text"]


def test_data_sets_that_differ_by_their_seed_make_no_curve(sweep):
    verdict = sweep({**EXACT, "axes": {"data.seed": list(range(8))}}).result["verdict"]
    assert verdict["text"] == "No peak found: the values of data.seed have no order."
