"""Figures show the result's own numbers."""

import numpy as np
import pytest

import descentlab

X = np.random.default_rng(2).normal(size=(60, 3))


def lines(figure):
    return {trace.name: list(trace.y) for trace in figure.data[::-1] if trace.name}


def test_a_runs_history():
    result = descentlab.train(epochs=5)
    drawn = [list(trace.y) for trace in result.plot().data]
    names = ["train_cost", "test_cost", "train_accuracy", "test_accuracy"]
    assert drawn == [list(result.history[name]) for name in names]


def test_a_curve_is_the_models_predictions():
    result = descentlab.train(X[:, 0], 50 + X[:, 0] ** 2, epochs=5)
    *dots, curve = result.plot("fit").data
    assert np.array_equal(curve.y, result.predict(curve.x))
    assert all(dot.y == pytest.approx(50 + dot.x**2) for dot in dots)


def test_regions_are_the_models_classes():
    result = descentlab.train(classes=3, epochs=20)
    regions = result.plot("fit").data[0]
    points = [[x, y] for y in regions.y[::20] for x in regions.x[::20]]
    assert np.array_equal(regions.z[::20, ::20].ravel(), result.predict(points))


def test_predictions_against_the_truth():
    result = descentlab.train(X, 50 + X[:, 0], epochs=5, test_fraction=0)
    dots = result.plot("fit").data[0]
    assert (dots.x, dots.y) == (pytest.approx(50 + X[:, 0]), pytest.approx(result.predict(X)))


def test_a_confusion_matrix_counts_the_test_rows_and_keeps_labels_as_text():
    result = descentlab.train(X, np.where(X[:, 0] > 0, "<b>x</b>", "y"), epochs=2)
    matrix = result.plot("fit").data[0]
    assert np.trace(matrix.z) / 15 == pytest.approx(result.metrics["test_accuracy"])
    assert matrix.x == ("&lt;b&gt;x&lt;/b&gt;", "y")


def test_a_sweeps_medians():
    axes = {"width": [4, 2], "model.activation": ["relu", "tanh"]}
    result = descentlab.sweep(X, X[:, 0], axes=axes, trials=3, epochs=5)
    table = result.to_frame().groupby(["model.activation", "width"])["test_mse"].median()
    assert lines(result.plot())["Test, activation tanh"] == pytest.approx(list(table["tanh"]))
    by_activation = lines(result.plot(along="model.activation"))
    assert by_activation["Test, width 2"] == pytest.approx(list(table[:, 2]))
    assert sorted(result.plot("heatmap").data[0].z[-1]) == pytest.approx(sorted(table))


def test_a_comparisons_measures():
    result = descentlab.ntk(widths=[8, 4], trials=1, epochs=5)
    drawn = lines(result.plot())
    assert drawn[f"Gap, slope {result.slopes['gap']:.2f}"] == [c["gap"] for c in result.cells[::-1]]
    assert drawn["network"] == [cell["test_mse"]["network"] for cell in result.cells[::-1]]
