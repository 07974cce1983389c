"""A measure is one function, and all that scores a model takes it up."""

import numpy as np
import pytest

import descentlab
from descentlab.data.library import MemoryLibrary
from descentlab.experiments import measures
from descentlab.experiments.reports import History
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.train import TrainSpec

X = np.linspace(-2, 2, 40)[:, None]
Y = np.sin(2 * X[:, 0])
ALL_ROWS = {"test_fraction": 0, "standardize": False, "epochs": 6}


def worst_error(_setup, logits, y):
    return float(np.abs(logits - y).max())


@pytest.fixture
def add_measure(monkeypatch):
    added = measures.Measure(worst_error, "regression", every_epoch=True)
    return lambda: monkeypatch.setitem(measures.MEASURES, "worst_error", added)


def test_a_new_measure_reaches_runs_studies_and_exports(add_measure):
    add_measure()
    run = descentlab.train(X, Y, **ALL_ROWS)
    worst = np.abs(run.predict(X) - Y).max()
    assert run.metrics["train_worst_error"] == run.history["train_worst_error"][-1]
    assert run.metrics["train_worst_error"] == pytest.approx(worst)
    assert b"train_worst_error" in run.export("history.csv")

    for method in ("descent", "random_features"):
        sweep = descentlab.sweep(X, Y, axes={"width": [4]}, trials=1, method=method, **ALL_ROWS)
        worst = np.abs(sweep.predict(X) - Y).max()
        assert sweep.to_frame()["train_worst_error"][0] == pytest.approx(worst)

    lazy = descentlab.ntk(X, Y, widths=[8], trials=1, ridge=1, **ALL_ROWS)
    worst = np.abs(lazy.predict(X, "linearized") - Y).max()
    assert lazy.scores["train_worst_error"]["linearized"] == pytest.approx([worst])


def test_a_run_goes_on_from_a_checkpoint_that_lacks_a_newer_measure(add_measure):
    spec = TrainSpec.parse({"data": {"source": "sine"}, "training": {"epochs": 6}})
    setup = resolve(spec, MemoryLibrary())
    early = Run(setup)
    first = early.advance(3)
    add_measure()
    later = Run(setup, early.checkpoint())
    assert later.metrics["test_mse"] == early.metrics["test_mse"]
    joined, whole = History.join([first, later.advance()]), Run(setup).advance()
    np.testing.assert_equal(joined.columns["test_mse"], whole.columns["test_mse"])
    expected = [*[np.nan] * 4, *whole.columns["test_worst_error"][4:]]
    np.testing.assert_equal(joined.columns["test_worst_error"], expected)
