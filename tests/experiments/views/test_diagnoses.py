"""Each diagnosis fires on its own ailment, its fix helps, and healthy runs are left in peace."""

import pytest

from descentlab.experiments.views.health import health
from tests.experiments.runs import finish, start

SEEDS = range(4)
MOONS, SINE = {"source": "moons", "samples": 200}, {"source": "sine", "samples": 200}
SGD = {"optimizer": "sgd", "learning_rate": 0.1}
FEW_NOISY = {"samples": 500, "test_fraction": 0.9}
AILMENTS = {
    "large inputs": (
        "saturated",
        {
            "data": {
                "source": "points",
                "x": [[1000 + at, 2000 - at % 7] for at in range(100)],
                "y": [at // 50 for at in range(100)],
                "standardize": False,
            },
            "training": SGD | {"epochs": 200},
        },
    ),
    "tanh under a high rate": ("saturated", {"training": {"learning_rate": 0.5}}),
    "relu under a high rate": (
        "dead",
        {
            "model": {"hidden": [16, 16, 16], "activation": "relu"},
            "training": {"learning_rate": 0.5},
        },
    ),
    "a deep sigmoid": (
        "vanishing",
        {"data": MOONS, "model": {"hidden": [8] * 8, "activation": "sigmoid"}, "training": SGD},
    ),
    "a start from zeros": ("vanishing", {"data": MOONS, "model": {"init": "zeros"}}),
    "a blow-up": ("diverging", {"data": SINE, "training": {**SGD, "learning_rate": 1}}),
    "a slow blow-up": (
        "diverging",
        {
            "data": SINE,
            "model": {"hidden": []},
            "training": {**SGD, "learning_rate": 2.05, "batch_size": "full", "epochs": 60},
        },
    ),
    "noisy classes": (
        "overfitting",
        {
            "data": {"source": "blobs", **FEW_NOISY, "label_noise": 0.25},
            "model": {"hidden": [32, 32]},
            "training": {"epochs": 1500},
        },
    ),
    "a noisy curve": (
        "overfitting",
        {
            "data": {"source": "sine", **FEW_NOISY, "train_size": 25, "noise": 0.5},
            "model": {"hidden": [32, 32]},
            "training": {"epochs": 3000},
        },
    ),
}
HEALTHY = {
    "the defaults": {},
    "three layers": {"model": {"hidden": [8, 8, 8]}, "training": {"learning_rate": 0.003}},
    "relu": {"data": {"source": "circles"}, "model": {"activation": "relu"}},
    "narrow relu": {"data": MOONS, "model": {"hidden": [8, 8], "activation": "relu", "init": "he"}},
    "sigmoid": {"data": {"source": "xor"}, "model": {"activation": "sigmoid"}},
    "plain descent": {"data": MOONS, "training": SGD},
    "logistic regression": {"data": MOONS, "model": {"hidden": []}},
    "a line that cannot fit": {"data": {"source": "xor"}, "model": {"hidden": []}},
    "five classes": {"data": {"source": "blobs", "classes": 5}},
    "quadratic classes": {"data": MOONS, "training": {"cost": "quadratic"}},
    "a curve": {"data": SINE},
    "a surface": {"data": {"source": "bumps"}, "model": {"activation": "gelu"}},
    "cars": {"data": {"source": "auto_mpg"}, "training": {"l2": 1}},
    "noisy labels": {"data": {"source": "blobs", "label_noise": 0.2}},
    "dropout": {"data": MOONS, "training": {"dropout": 0.2}},
    "ntk": {"data": MOONS, "model": {"hidden": [64], "parameterization": "ntk"}},
}


def names(run):
    return [found["name"] for found in health(run)["diagnoses"]]


def mend(run):
    (found,) = health(run)["diagnoses"]
    return finish(**run.spec.with_settings(found["fix"]["set"]).model_dump())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ailment", AILMENTS)
def test_an_ailment_is_named_and_its_fix_helps(ailment, seed):
    name, spec = AILMENTS[ailment]
    run = finish(**spec, seed=seed)
    assert names(run) == [name]

    mended = mend(run)
    assert mended.status == "done"
    assert run.status == "diverged" or mended.metrics["test_cost"] < run.metrics["test_cost"]
    # The penalty that it takes is not known beforehand, so it goes up in steps.
    if name == "overfitting" and names(mended):
        mended = mend(mended)
    assert name not in names(mended)


@pytest.mark.parametrize("seed", SEEDS)
def test_large_weights_are_named_before_the_first_step(seed):
    run = finish(model={"hidden": [100, 100], "init": "randn"}, training={"epochs": 0}, seed=seed)
    assert names(run) == ["saturated"]
    assert health(mend(run))["layers"][1]["saturated"] < 0.01


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_run_gets_no_diagnosis_at_any_stage(case):
    for seed in SEEDS:
        run = start(**HEALTHY[case], seed=seed)
        for epoch in (0, 1, 3, 10, 30, 100, 200):
            run.advance(epoch)
            assert not names(run), (seed, epoch)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("width", [16, 200])
def test_a_start_that_explodes_is_told_to_be_gentler(width, optimizer):
    model = {"hidden": [width] * 16, "activation": "relu", "init": "randn"}
    training = {"epochs": 1, "optimizer": optimizer, "learning_rate": 1e-4}
    run = finish(data={**SINE, "samples": 20}, model=model, training=training)
    assert names(run) == ["diverging"]
    assert mend(run).metrics["train_cost"] < 1
