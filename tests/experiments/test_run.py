import json

import numpy as np
import pytest

from descentlab.experiments.reports import History
from descentlab.experiments.run import Run
from descentlab.spec.model import WeightEdit
from descentlab.spec.refusal import Refusal
from tests.experiments.runs import finish, start

EVENTFUL = {
    "data": {"samples": 4000},
    "model": {"hidden": [170, {"units": 90, "layer_norm": True}]},
    "training": {"epochs": 8, "dropout": 0.2, "l2": 0.1, "batch_size": 500, "patience": 20},
    "changes": [
        {"epoch": 0, "weights": [{"layer": 0, "unit": 1, "value": 2}]},
        {"epoch": 2, "set": {"training.learning_rate": 0.003, "training.batch_size": 7}},
        {"epoch": 4, "weights": [{"layer": 1, "unit": 3, "input": 2, "value": -1}]},
        {"epoch": 6, "set": {"training.optimizer": "momentum"}},
    ],
}


def bits(run):
    return run.model.network.flat().tobytes(), run.kept.network.flat().tobytes(), run.metrics


def points(x, y, **more):
    return {"source": "points", "x": x, "y": y, **more}


@pytest.mark.parametrize("seed", range(5))
def test_a_small_network_solves_the_spiral(seed):
    data = {"source": "spiral", "samples": 1000, "classes": 2, "test_fraction": 0.5}
    assert finish(seed=seed, data=data).summary()["metrics"]["test_accuracy"] >= 0.97


def test_slicing_changes_no_bit():
    whole, sliced = start(**EVENTFUL), start(**EVENTFUL)
    expected, pieces, cut_mid_epoch = whole.advance(), [], False
    while sliced.status == "running":
        pieces.append(sliced.advance(seconds=0))
        cut_mid_epoch |= not sliced.between_epochs
    assert cut_mid_epoch
    assert bits(sliced) == bits(whole)
    np.testing.assert_equal(History.join(pieces).to_arrays(), expected.to_arrays())
    assert expected.epochs.tolist() == list(range(9))


@pytest.mark.parametrize("epoch", range(9))
def test_resuming_from_a_checkpoint_changes_no_bit(epoch):
    run = start(**EVENTFUL)
    run.seek(epoch)
    resumed = Run(run.setup, run.checkpoint())
    assert bits(resumed) == bits(run)
    resumed.advance()
    assert bits(resumed) == bits(finish(**EVENTFUL))


def test_live_changes_replay_to_the_same_bits():
    live = start(training={"epochs": 9})
    for epoch, settings, edits in [
        (0, {"training.l2": 0.5}, []),
        (3, {"training.optimizer": "sgd"}, []),
        (3, {"training.optimizer": "adam"}, [WeightEdit(layer=0, unit=0, input=1, value=3)]),
        (9, {"training.epochs": 12, "training.dropout": 0.1}, []),
    ]:
        live.advance(epoch)
        live.amend(live.spec.changed(epoch, settings, edits))
    live.advance()
    replay = Run(live.setup)
    replay.seek(12)
    assert bits(replay) == bits(live) != bits(finish(training={"epochs": 12}))


def test_the_past_cannot_be_amended():
    run = finish(training={"epochs": 3})
    with pytest.raises(ValueError, match="replay"):
        run.amend(run.spec.changed(2, {"training.l2": 1}))


def test_only_the_chosen_epochs_and_the_last_are_scored():
    every, chosen = start().advance(), start().advance(score_at=[1, 10, 100])
    assert chosen.epochs.tolist() == [1, 10, 100, 200]
    assert (chosen.columns["test_cost"] == every.columns["test_cost"][chosen.epochs]).all()


def test_early_stopping_keeps_the_best_weights():
    run = start(data={"label_noise": 0.4, "samples": 200}, training={"patience": 15, "epochs": 900})
    costs, summary = run.advance().columns["validation_cost"], run.summary()
    assert summary["stopped_early"]
    assert summary["kept_epoch"] == costs.argmin() == run.epoch - 15
    assert summary["metrics"]["validation_cost"] == costs.min()
    replay = Run(run.setup)
    replay.seek(summary["kept_epoch"])
    assert (replay.model.network.flat() == run.kept.network.flat()).all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 3), ("momentum", 1e30), ("adam", 1e5)])
def test_a_far_too_large_rate_diverges_cleanly(dtype, activation, optimizer, rate):
    run = start(
        data={"source": "auto_mpg"},
        model={"activation": activation},
        training={"optimizer": optimizer, "learning_rate": rate, "dtype": dtype},
    )
    history, summary = run.advance(), run.summary()
    assert run.status == "diverged"
    assert summary["divergence"]["epoch"] == run.epoch + 1 == len(history)
    assert "learning rate" in summary["divergence"]["advice"]
    assert np.isfinite([*run.kept.network.flat(), *summary["metrics"].values()]).all()
    resumed = Run(run.setup, run.checkpoint())
    assert (resumed.status, bits(resumed)) == ("diverged", bits(run))


def test_accuracy_is_what_the_predictions_give():
    run = finish(data={"source": "blobs", "classes": 4, "noise": 2}, training={"epochs": 3})
    data = run.setup.data
    predicted = run.kept.predict(data.samples.x[data.test.index])["predictions"]
    assert run.metrics["test_accuracy"] == np.mean(predicted == data.test.y) < 1


def test_mse_is_on_the_standardised_target():
    run = finish(data={"source": "auto_mpg"}, training={"epochs": 3})
    data = run.setup.data
    mpg, test = data.samples.y[:, 0], data.test.index
    errors = run.kept.predict(data.samples.x[test])["predictions"] - mpg[test]
    expected = np.mean(errors**2) / mpg[data.train.index].var()
    assert run.metrics["test_mse"] == pytest.approx(expected, 1e-5)


def test_linear_regression_with_two_outputs_reaches_least_squares():
    rng = np.random.default_rng(0)
    x, y = rng.normal(5, 2, (40, 3)), rng.normal(100, 10, (40, 2))
    run = finish(
        data=points(x.tolist(), y.tolist(), test_fraction=0),
        model={"hidden": []},
        training={
            "optimizer": "sgd",
            "learning_rate": 0.5,
            "batch_size": 40,
            "dtype": "float64",
            "epochs": 200,
        },
    )
    design = np.column_stack([x, np.ones(40)])
    expected = design @ np.linalg.lstsq(design, y)[0]
    np.testing.assert_allclose(run.kept.predict(x)["predictions"], expected, rtol=1e-10)


@pytest.mark.parametrize(
    "spec",
    [
        {"data": points([[0.1, row] for row in range(20)], [0] * 10 + [1] * 10)},
        {"data": points([[1.0, 2.0]], [3.5])},
        {"data": {"samples": 10}, "training": {"batch_size": 5000}},
    ],
    ids=["constant column", "one row", "batch larger than the data"],
)
def test_awkward_data_trains(spec):
    run = start(**spec)
    costs = run.advance().columns["train_cost"]
    assert run.status == "done"
    assert costs[-1] < costs[0] / 2


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"training": {"learning_rate": 1, "l2": 376}}, "flip"),
        ({"changes": [{"epoch": 5, "set": {"training.l2": 1e6}}]}, "flip"),
        ({"data": points([[1], [2]], ["a", "a"])}, "two classes"),
        ({"data": {"source": "sine"}, "training": {"cost": "binary_cross_entropy"}}, "regression"),
        ({"data": {"validation_fraction": 0}, "training": {"patience": 3}}, "validation rows"),
        ({"changes": [{"epoch": 0, "weights": [{"layer": 3, "unit": 0, "value": 1}]}]}, "no such"),
        ({"initial_weights": {"layers": [{"weight": [[1]], "bias": [0]}]}}, "do not fit"),
    ],
)
def test_a_refusal_names_the_cause(spec, cause):
    with pytest.raises(Refusal, match=cause):
        start(**spec)


def test_a_run_can_start_from_given_weights():
    model = {"hidden": [{"units": 3, "layer_norm": True}], "input_norm": True}
    first = finish(model=model, training={"epochs": 2})
    weights = json.loads(json.dumps(first.kept.network.weights(), default=np.ndarray.tolist))
    assert bits(finish(model=model, training={"epochs": 0}, initial_weights=weights)) == bits(first)


def test_a_seek_that_is_cut_short_does_not_pass_for_a_scored_epoch():
    straight, sought = (start(training={"epochs": 30}) for _ in range(2))
    straight.advance(20)
    sought.advance(0)
    sought.trainer.rows_per_call = 100
    while not sought.stands_at(20):
        sought.seek(20, seconds=0)
        assert sought.epoch in (0, 19, 20) or not sought.stands_at(sought.epoch)
    assert sought.metrics == straight.metrics
