import json

import numpy as np
import pytest

from descentlab.content.presets import PRESETS
from descentlab.data.library import MemoryLibrary
from descentlab.experiments.ntk.study import NtkStudy
from descentlab.experiments.sweep.cell import kernel_errors
from descentlab.experiments.trainers import starting_network
from descentlab.spec.ntk import NtkSpec
from descentlab.spec.refusal import Refusal
from tests.tangent.jacobian import jacobian, network_of, oracle_of

LIBRARY = MemoryLibrary()
SMALL = {"data": {"source": "moons", "samples": 24}, "widths": [6, 12], "trials": 1}


def compare(**settings):
    study = NtkStudy(NtkSpec.parse(settings), LIBRARY).resolved()
    spec = study.spec
    cells = [study.run_cell(index) for index in range(spec.cell_count)]
    result = {"cells": [cell.record for cell in cells], **study.summarise(cells)}
    json.dumps(result, allow_nan=False)
    return spec, result, cells


def test_the_lazy_preset_closes_its_gap_as_the_root_of_the_width():
    _, result, _ = compare(**PRESETS["ntk-lazy"].spec)

    assert result["slopes"]["gap"] == pytest.approx(-0.5, abs=0.15)
    # An independent implementation, with other random draws.
    assert result["means"]["gap"] == pytest.approx([0.24, 0.12, 0.060, 0.028], rel=0.35)
    assert result["slopes"]["kernel_drift"] < -0.4
    assert result["slopes"]["weight_drift"] < -0.8


def test_the_default_job_is_covered_by_the_theory_and_shows_it():
    _, result, _ = compare()

    assert result["theory"]["covered"]
    assert result["theory"]["no_limit"] is None
    assert result["means"]["gap"] == sorted(result["means"]["gap"], reverse=True)
    assert result["slopes"]["gap"] < -0.3


@pytest.mark.parametrize("classes", [2, 3])
def test_a_cell_equals_the_comparison_done_by_hand(classes):
    spec, result, cells = compare(
        data={"source": "blobs", "samples": 20, "classes": classes},
        model={"activation": "tanh"},
        training={"epochs": 30, "dtype": "float64"},
        widths=[7],
        trials=2,
    )
    cell, setup = result["cells"][1], NtkStudy(spec, LIBRARY).setup(spec.train_spec(7, trial=1))
    train, test, start = setup.data.train, setup.data.test, starting_network(setup)
    coding = np.array([[-1.0], [1.0]]) if classes == 2 else np.eye(3) - 1 / 3
    oracle, j, y = oracle_of(start), jacobian(start, train.x), coding[train.y]
    w0, f0, f0_test = oracle.flat(), oracle.forward(train.x)[0], oracle.forward(test.x)[0]
    rate, moved = 0.5 * len(train) / np.linalg.norm(j, 2) ** 2, 0 * w0
    for _ in range(30):
        moved -= rate / len(train) * j.T @ (j @ moved + (f0 - y).ravel())
    oracle.train(train.x, y, spec.training.model_copy(update={"learning_rate": rate}), 0)
    network = oracle.forward(test.x)[0]
    linear = f0_test + (jacobian(start, test.x) @ moved).reshape(network.shape)
    end = network_of(2, setup.outputs, **setup.spec.model.model_dump())
    end.set_flat(oracle.flat())
    j_end, norm = jacobian(end, train.x), np.linalg.norm

    assert cell["learning_rate"] == pytest.approx(rate)
    assert cell["gap"] == pytest.approx(np.sqrt(np.mean((network - linear) ** 2)))
    assert cell["kernel_drift"] == pytest.approx(norm(j_end @ j_end.T - j @ j.T) / norm(j @ j.T))
    assert cell["weight_drift"] == pytest.approx(norm(oracle.flat() - w0) / norm(w0))
    for name, outputs in (("network", network), ("linearized_at_step", linear)):
        assert cell["test_mse"][name] == pytest.approx(np.mean((outputs - coding[test.y]) ** 2))
        chosen = (outputs @ coding.T).argmax(axis=1)
        assert cell["test_accuracy"][name] == np.mean(chosen == test.y)
    assert not cells[1].arrays


def test_without_a_hidden_layer_the_network_is_its_linearisation():
    training = {"dtype": "float64", "epochs": 40}
    _, result, cells = compare(**SMALL, model={"hidden": []}, training=training)
    picture = cells[0].arrays

    assert max(result["means"]["gap"]) < 1e-12
    assert result["slopes"]["gap"] is None
    assert "no hidden layer" in result["notes"][0]
    np.testing.assert_allclose(picture["network"], picture["linearized"], atol=1e-6)
    np.testing.assert_allclose(picture["network_learnt"], picture["linearized_learnt"], atol=1e-9)
    np.testing.assert_allclose(picture["kernel_before"], picture["kernel_infinite"], rtol=1e-12)


def test_a_cell_does_not_depend_on_the_cells_before_it():
    spec, result, cells = compare(**SMALL | {"trials": 2})
    study = NtkStudy(spec, LIBRARY)
    NtkStudy(spec.with_settings({"ridge": 1}), LIBRARY, cache=study.cache).run_cell(0)
    for index in (3, 1):
        alone = study.run_cell(index)
        assert alone.record == result["cells"][index]
        np.testing.assert_equal(dict(alone.arrays), dict(cells[index].arrays))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model": {"parameterization": "standard"}}, "standard"),
        ({"model": {"input_norm": True}}, "normalised"),
        ({"training": {"cost": "binary_cross_entropy"}}, "cross-entropy"),
        ({"training": {"cost": "softmax_cross_entropy"}}, "cross-entropy"),
        ({"training": {"optimizer": "adam", "learning_rate": 0.01}}, "Adam"),
        ({"training": {"batch_size": 5}}, "batches"),
        ({"training": {"l2": 0.1}}, "penalised"),
        ({"model": {"hidden": [{"units": 1, "dropout": 0.1}]}}, "dropout"),
    ],
)
def test_other_settings_run_and_say_that_no_match_is_promised(settings, words):
    _, result, _ = compare(**SMALL, **settings)
    theory, cell = result["theory"], result["cells"][0]

    assert not theory["covered"]
    assert [words in reason for reason in theory["departures"]] == [True]
    assert cell["gap"] > 0
    assert cell["steps"] == (800 if words == "batches" else 200)
    has_limit = words not in ("standard", "normalised")
    assert ("infinite" in cell["test_mse"]) == has_limit == (theory["no_limit"] is None)


@pytest.mark.parametrize("source", ["sine", "moons"])
@pytest.mark.parametrize("rate", [50, 1e20])
def test_a_diverged_network_is_reported_and_never_averaged(source, rate):
    data = {"source": source, "samples": 24}
    _, result, _ = compare(**SMALL | {"data": data}, training={"learning_rate": rate})
    cell = result["cells"][0]

    assert (cell["status"], cell["gap"], result["diverged"]) == ("diverged", None, 2)
    assert "network" not in cell["test_mse"]
    assert cell["test_mse"]["linearized"] > 0
    assert result["means"]["gap"] == [None, None]
    assert "2n/λmax" in result["theory"]["departures"][0]


@pytest.mark.parametrize(
    "settings",
    [
        {"data": {"source": "points", "x": [1], "y": [2.5], "test_fraction": 0}},
        {"data": {"source": "points", "x": [1, 1, 2, 2], "y": list("abab"), "test_fraction": 0}},
        {"data": {"source": "points", "x": [1, 2, 3, 4] * 2, "y": list("abcd") * 2}},
        {
            "data": {
                "source": "points",
                "x": [-30, -9, 8, 30],
                "y": [[1, 2]] * 4,
                "standardize": False,
            }
        },
        {
            "data": {"source": "points", "x": [[0, 0]] * 4, "y": [0.5, 1, 2, 3]},
            "model": {"bias_std": 0},
        },
        {
            "data": {
                "source": "points",
                "x": [1e30, -1e30, 0, 1],
                "y": [0.5] * 4,
                "standardize": False,
            }
        },
        {"data": {"source": "xor", "samples": 20, "features": ["x1*x2"]}},
        {"model": {"parameterization": "standard", "init": "zeros"}},
        {"model": {"hidden": [{"units": 1, "layer_norm": True}]}, "widths": [1, 3]},
        {"training": {"epochs": 0}},
        {"training": {"epochs": 1}},
    ],
)
def test_odd_data_and_models_give_numbers(settings):
    _, result, _ = compare(**SMALL | settings)

    for cell in result["cells"]:
        assert cell["train_mse"]["linearized"] >= 0
        assert cell["status"] == "diverged" or cell["gap"] >= 0


def test_early_stopping_ends_all_three_fits_at_the_same_step():
    data = {"source": "sine", "samples": 30, "noise": 3}
    _, result, cells = compare(**SMALL | {"data": data}, training={"patience": 3, "epochs": 5000})

    for cell, pictured in zip(result["cells"], cells, strict=True):
        assert cell["steps"] == cell["epoch"] == pictured.arrays["steps"][-1] < 5000
        assert pictured.arrays["infinite"].shape == pictured.arrays["network"].shape


def test_too_many_rows_are_refused_with_a_train_size_that_fits():
    data = {"source": "blobs", "samples": 4000, "classes": 3}
    with pytest.raises(Refusal, match="train_size to 1,666") as refused:
        NtkStudy(NtkSpec.parse({"data": data}), LIBRARY).resolved()

    assert refused.value.field == "data.train_size"
    NtkStudy(NtkSpec.parse({"data": data | {"train_size": 1666}}), LIBRARY).resolved()


def test_replayed_predictors_and_a_sweeps_errors_agree_with_the_cell():
    spec, result, _ = compare(
        data={"source": "bumps", "samples": 30}, widths=[9], trials=1, ridge=0.1
    )
    setup, errors = (
        NtkStudy(spec, LIBRARY).setup(spec.train_spec(9)),
        result["cells"][0]["test_mse"],
    )
    names, test = ["linearized", "min_norm", "uncorrected", "infinite"], setup.data.test
    swept = kernel_errors(setup, starting_network(setup), names, 0.1, lambda: None)

    for name in ["network", *names]:
        outputs = NtkStudy(spec, LIBRARY).predictor(name, 9)(test.x)
        assert np.mean((outputs - test.y) ** 2) == pytest.approx(errors[name])
    assert {name: swept[name]["test_mse"] for name in names} == pytest.approx(
        {name: errors[name] for name in names}
    )
