"""Each lesson's claim, on the very jobs that its page submits, for the first few seeds."""

from pathlib import Path

import numpy as np
import pytest

from descentlab.content.lessons import lessons
from descentlab.data.library import FolderLibrary
from descentlab.experiments.kinds import study_class
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.experiments.views.health import health
from descentlab.experiments.views.inspection import inspection, path_sum
from descentlab.experiments.views.lessons import cost_surface, descent_path, ensemble, outputs_at
from descentlab.spec.job import parse_job

LIBRARY = FolderLibrary(Path("unused"))  # the lessons need only the data that is built in
each_seed = pytest.mark.parametrize("seed", range(5))
few_seeds = pytest.mark.parametrize("seed", range(3))


def specs(name, seed, *labels):
    """The jobs with these options chosen, and the other controls at their defaults."""
    lesson = lessons()[name]
    offered = [[option.label for option in control.options] for control in lesson.controls]
    assert all(any(label in options for options in offered) for label in labels)
    choice = [
        next((options.index(label) for label in labels if label in options), control.default)
        for control, options in zip(lesson.controls, offered, strict=True)
    ]
    return [parse_job(spec | {"seed": seed}) for spec in lesson.specs(choice)]


def started(*which):
    return [Run(resolve(spec, LIBRARY)) for spec in specs(*which)]


def finished(*which):
    runs = started(*which)
    for run in runs:
        run.seek(run.spec.training.epochs)
    return runs


def curves(runs, column):
    return [run.advance().columns[column] for run in runs]


def studied(*which):
    (spec,) = specs(*which)
    study = study_class(spec.kind)(spec, LIBRARY).resolved()
    return study.summary(list(map(study.run_cell, range(spec.cell_count))))


def epochs_to(accuracy, curve):
    """A run that never gets there needs more epochs than it had."""
    return next((epoch for epoch, value in enumerate(curve) if value >= accuracy), len(curve))


def test_every_lesson_has_a_test_of_its_claim():
    assert [name for name in lessons() if f"test_{name.replace('-', '_')}" not in globals()] == []


@each_seed
def test_neuron(seed):
    def accuracy(*labels):
        return finished("neuron", seed, *labels)[0].metrics["train_accuracy"]

    assert accuracy("Blobs", "One neuron") > 0.99
    assert accuracy("XOR", "One neuron") < 0.75
    assert accuracy("XOR", "With a hidden layer") > 0.95


@each_seed
def test_descent(seed):
    wandering = []
    for rate in ("0.02", "0.05", "0.15"):
        runs = started("descent", seed, rate)
        batch, mini, stochastic = curves(runs, "train_cost")
        assert stochastic[1] < mini[1] < batch[1]
        assert (np.diff(batch) < 0).all()
        assert (np.diff(stochastic) > 0).any()
        path, lowest = descent_path(runs[2]), cost_surface(runs[2])["minimum"]
        away = np.hypot(path["weight"] - lowest["weight"], path["bias"] - lowest["bias"])
        wandering.append(away[-5 * 24 :].mean())
    assert wandering == sorted(wandering)


@each_seed
def test_backpropagation(seed):
    for network in ("2 paths", "3 paths", "4 paths"):
        (run,) = started("backpropagation", seed, network)
        for epoch in (0, 5, 60):
            run.advance(epoch)
            for view in (path_sum(run, index) for index in range(60)):
                assert len(view["paths"]) == int(network[0])
                assert view["sum"] == pytest.approx(view["backpropagation"], abs=1e-5)
                assert view["finite_difference"] == pytest.approx(view["sum"], abs=1e-3)


@each_seed
def test_activations(seed):
    def mixed_rows(run):
        gradients = [inspection(run, index)["layers"][1]["gradient"] for index in range(0, 240, 7)]
        return ((np.min(gradients, axis=2) < 0) & (np.max(gradients, axis=2) > 0)).mean()

    for sigmoid, tanh in (started("activations", seed), finished("activations", seed)):
        assert mixed_rows(sigmoid) == 0
        assert mixed_rows(tanh) > 0.5
    for rate in ("0.1", "0.3", "1"):
        sigmoid, tanh = runs = started("activations", seed, rate)
        assert np.array_equal(sigmoid.model.network.flat(), tanh.model.network.flat())
        slow, fast = (epochs_to(0.95, curve) for curve in curves(runs, "train_accuracy"))
        assert fast < slow / 2


@each_seed
def test_cross_entropy(seed):
    runs = started("cross-entropy", seed, "Confidently wrong")
    slow, fast = (epochs_to(0.5, curve) for curve in curves(runs, "train_accuracy"))
    assert slow > 5 * fast > 0
    _, noisy = finished("cross-entropy", seed, "20%")
    entropy = -0.8 * np.log(0.8) - 0.2 * np.log(0.2)
    assert noisy.metrics["train_cost"] == pytest.approx(entropy, abs=0.05)


@each_seed
def test_softmax(seed):
    for classes in "345":
        runs = finished("softmax", seed, classes)
        assert all(run.metrics["train_accuracy"] > 0.97 for run in runs)
        places = [(x1, x2) for x1 in range(-6, 7, 2) for x2 in range(-6, 7, 2)]
        softmax, sigmoids = ([sum(outputs_at(run, *at)["a"]) for at in places] for run in runs)
        assert softmax == pytest.approx([1] * len(places))
        assert min(sigmoids) < 0.5
        assert max(sigmoids) > 1.5


@each_seed
def test_regularisation(seed):
    plain, *penalised = finished("regularisation", seed, "0.3")
    for run in penalised:
        assert run.metrics["train_accuracy"] < plain.metrics["train_accuracy"]
        assert run.metrics["test_accuracy"] > plain.metrics["test_accuracy"]
    l1, l2 = (
        np.abs(np.concatenate([layer.weight.ravel() for layer in run.model.network.layers]))
        for run in penalised
    )
    assert (l1 < 0.01).mean() > 0.9
    assert (l2 < 0.01).mean() < 0.6
    assert l1.max() > l2.max()


@each_seed
def test_dropout(seed):
    for chance in ("0.1", "0.3", "0.5"):
        plain, dropped = finished("dropout", seed, chance)
        view = ensemble(dropped)
        whole, members = (np.abs(view[name] - view["average"]) for name in ("whole", "members"))
        assert whole.mean() < members.mean() / 2
        assert view["mse"]["whole"] < view["mse"]["members"]
        assert dropped.metrics["test_mse"] < plain.metrics["test_mse"]


@each_seed
def test_initialisation(seed):
    for activation in ("Sigmoid", "Tanh"):
        runs = started("initialisation", seed, activation)
        wide, narrow = (health(run)["layers"][0] for run in runs)
        assert wide["z"]["spread"] > 5 * narrow["z"]["spread"]
        assert wide["saturated"] > 0.5
        randn, normalized = curves(runs, "test_accuracy")
        assert normalized[1] > randn[1] + 0.2
        assert normalized[20] > randn[20]


@few_seeds
def test_hyper_parameters(seed):
    def errors(step):
        ranking = studied("hyper-parameters", seed, step)["ranking"]
        return {next(iter(entry["at"].values())): entry["validation_error"] for entry in ranking}

    by_rate = errors("1 Rate")
    assert 0.1 <= min(by_rate, key=by_rate.get) <= 3
    assert min(by_rate[0.001], by_rate[100]) > 0.55  # guessing gets two thirds wrong
    for step, low in (("2 Penalty", 0.1), ("3 Batch", 3), ("4 Width", 4)):
        near = [error for value, error in errors(step).items() if low <= value <= 10 * low]
        assert len(near) >= 2
        assert max(near) - min(near) < 0.03

    (run,) = finished("hyper-parameters", seed, "5 Stop early")
    summary = run.summary()
    assert summary["stopped_early"]
    assert summary["metrics"]["test_accuracy"] > run.metrics["test_accuracy"]


@few_seeds
def test_double_descent(seed):
    (size,), (data, ridge), (time,) = (
        studied("double-descent", seed, grown)["summaries"] for grown in ("Size", "Data", "Time")
    )
    assert [curve["verdict"]["outcome"] for curve in (size, data, time)] == ["peak found"] * 3
    assert 75 <= size["verdict"]["peak"]["x"] <= 160  # features, for 100 rows
    assert 80 <= data["verdict"]["peak"]["x"] <= 125  # rows, for 100 features
    assert ridge["verdict"]["outcome"] == "no peak found"


@few_seeds
@pytest.mark.parametrize("data", ["A curve", "Rings"])
def test_tangent_kernel(data, seed):
    result = studied("tangent-kernel", seed, data)
    assert result["widths"][::4] == [4, 1024]
    for measure in ("gap", "kernel_drift", "weight_drift"):
        assert result["means"][measure][0] > 5 * result["means"][measure][-1]
