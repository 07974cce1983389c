"""Scores and baselines, against their definitions worked out the slow way."""

import json

import numpy as np
import pytest
import scipy.sparse

import descentlab
from descentlab import Refusal

RNG = np.random.default_rng(1)
X = RNG.normal(size=(300, 3)) * [1, 50, 0.01] + [0, 1000, 0]
Z = (X - X[:200].mean(axis=0)) / X[:200].std(axis=0)
SIGNAL = Z @ [1, -1, 0.5] + RNG.normal(size=300)


def fitted(y, **settings):
    return descentlab.train(X[:200], y[:200], test=(X[200:], y[200:]), **{"epochs": 20} | settings)


def test_a_regression_is_judged_in_the_users_units():
    y = 5000 + 300 * SIGNAL
    result = fitted(y)

    def rmse(predicted):
        return np.sqrt(np.mean((predicted - y[200:]) ** 2))

    def ridge(rows, penalty):
        design = np.c_[Z, np.ones(300)]
        square = design[rows].T @ design[rows] + np.diag([penalty] * 3 + [0])
        return design @ np.linalg.solve(square, design[rows].T @ y[rows])

    def left_out_error(penalty):
        others = (np.delete(np.arange(200), row) for row in range(200))
        return sum((ridge(rows, penalty)[row] - y[row]) ** 2 for row, rows in enumerate(others))

    penalty = min(np.geomspace(1e-3, 1e5, 33), key=left_out_error)
    constant, linear = result.baselines["constant"], result.baselines["linear"]
    assert constant.keys() == linear.keys() == result.metrics.keys()
    assert result.metrics["test_rmse"] == pytest.approx(rmse(result.predict(X[200:])), rel=1e-5)
    assert constant["test_rmse"] == pytest.approx(rmse(y[:200].mean()))
    assert linear["test_rmse"] == pytest.approx(rmse(ridge(np.arange(200), penalty)[200:]))
    assert f"RMSE {result.metrics['test_rmse']:.0f} (constant {constant['test_rmse']:.0f}" in repr(
        result
    )


@pytest.mark.parametrize("cost", ["binary_cross_entropy", "softmax_cross_entropy"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_two_classes_get_recall_precision_and_auc(cost, class_weight):
    y = np.where(SIGNAL > 2, "rare", "common")
    result, truth = fitted(y, cost=cost, class_weight=class_weight), y[200:] == "rare"
    said, chance = result.predict(X[200:]) == "rare", result.probabilities(X[200:])[:, 1]
    recalls = [(~said[~truth]).mean(), said[truth].mean()]
    assert [each["recall"] for each in result.per_class] == pytest.approx(recalls)
    assert result.per_class[1]["precision"] == pytest.approx(truth[said].mean())
    assert result.metrics["test_balanced_accuracy"] == pytest.approx(np.mean(recalls))
    pairs = chance[truth][:, None] > chance[~truth]
    assert result.metrics["test_auc"] == pytest.approx(pairs.mean())
    area = np.trapezoid(result.roc["true_positive_rate"], result.roc["false_positive_rate"])
    assert area == pytest.approx(pairs.mean())
    assert result.headline["score"] == "balanced_accuracy"
    assert result.plot("roc").data

    design, weights = np.c_[Z, np.ones(300)], np.zeros(4)
    penalty, labels = np.diag([1, 1, 1, 0]), y == "rare"
    counts = 100 / np.bincount(labels[:200])[1 * labels] if class_weight else np.ones(300)
    for _ in range(30):  # Newton's method
        p = 1 / (1 + np.exp(-design[:200] @ weights))
        curvature = design[:200].T * (counts[:200] * p * (1 - p)) @ design[:200] + penalty
        weights -= np.linalg.solve(
            curvature, design[:200].T @ (counts[:200] * (p - labels[:200])) + penalty @ weights
        )
    z = design[200:] @ weights
    log_loss = np.mean(counts[200:] * (np.logaddexp(0, z) - truth * z))
    assert result.baselines["linear"]["test_cost"] == pytest.approx(log_loss, rel=2e-3)
    constant = result.baselines["constant"]
    assert (constant["test_accuracy"], constant["test_auc"]) == (
        pytest.approx(1 - truth.mean()),
        0.5,
    )


def test_a_model_that_never_finds_the_rare_class_says_so():
    y = np.where(np.arange(300) % 25 == 0, "fraud", "fine")
    result = fitted(y, hidden=[], l2=100, epochs=100)
    assert result.metrics["test_accuracy"] == 0.96
    assert "balanced accuracy 50.0% (constant 50.0%" in result.headline["text"]
    assert "does not beat always guessing" in repr(result)
    assert "none of the test rows of 'fraud'" in repr(result)


def test_the_server_judges_the_kept_model_as_python_does(server):
    spec = {"data": {"source": "blobs", "classes": 3, "noise": 2}, "training": {"patience": 3}}
    here, there = descentlab.run(spec).to_dict(), server.get(f"jobs/{server.finish(spec)}/result")
    assert here["kept_epoch"] < here["epoch"]
    assert here["headline"]["value"] == here["history"]["test_accuracy"][here["kept_epoch"]]
    for name in ("metrics", "baselines", "headline", "per_class"):
        assert there[name] == here[name]


def test_a_search_over_scaling_compares_in_one_unit():
    axes = {"data.standardize": [False, True]}
    search = descentlab.sweep(Z, Z[:, 0] / 100, axes=axes, search=True, trials=2, epochs=20)
    best, worst = search.ranking
    assert best["at"] == {"data.standardize": True}
    assert best["metrics"]["validation_rmse"] < worst["metrics"]["validation_rmse"]


@pytest.mark.parametrize(
    ("axes", "settings"),
    [
        ({"model.weight_std": [1, 2]}, {}),
        ({"model.init": ["he", "xavier"]}, {"parameterization": "ntk"}),
        ({"model.activation": ["relu", "tanh"]}, {"hidden": []}),
        ({"data.turns": [1, 2]}, {"data": "moons"}),
    ],
)
def test_an_axis_that_changes_nothing_is_refused(axes, settings):
    with pytest.raises(Refusal, match="changes nothing"):
        descentlab.sweep(axes=axes, **settings)


def test_a_result_behaves_as_python_objects_do(tmp_path):
    one_hot = np.eye(3)[np.arange(300) % 3]
    result = descentlab.train(scipy.sparse.csr_matrix(Z), one_hot, task="classification", epochs=1)
    assert result.classes == [0, 1, 2]
    assert (result.predict(scipy.sparse.csr_matrix(Z)) == result.predict(Z)).all()
    assert json.loads(json.dumps(result.to_dict()))["sizes"]["test"] == 75
    assert not hasattr(result, "module")
    with pytest.raises(Refusal, match=r"no \.gif export"):
        result.save(tmp_path / "x.gif")
