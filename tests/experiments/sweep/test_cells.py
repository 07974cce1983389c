import json

import numpy as np
import pytest

from descentlab.data.library import MemoryLibrary
from descentlab.data.samples import Samples
from descentlab.experiments.assessment import assess
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.experiments.study import DataCache
from descentlab.experiments.sweep.study import SweepStudy
from descentlab.spec.data import TableData
from descentlab.spec.job import parse_job
from descentlab.spec.refusal import Refusal
from descentlab.spec.sweep import SweepSpec

CARS = {"source": "auto_mpg", "label_noise": 0.2}
SMALL = {"data": CARS, "training": {"epochs": 150}, "axes": {"width": [2, 5]}, "trials": 2}


def trained(spec, library):
    """As a client would: the spec goes through JSON, and every epoch is scored."""
    run = Run(resolve(parse_job(json.loads(spec.model_dump_json())), library))
    return run, run.advance()


def test_the_default_sweep_is_short_and_learns_more_when_wider(sweep):
    done = sweep({})
    errors = done.result["summaries"][0]["test"]["median"]
    assert errors[0] > 0.3 > 0.1 > errors[-1]
    assert sum(done.study.estimates()) < 5


@pytest.mark.parametrize("training", [{"dropout": 0.1}, {"patience": 3, "learning_rate": 0.1}])
def test_a_cells_train_spec_is_that_very_model(sweep, training):
    done = sweep({**SMALL, "training": {"epochs": 150, **training}})
    cell = done.cells[3]
    run, history = trained(done.train_spec(3), done.library)
    assert assess(run)["metrics"] == cell.record["metrics"]
    assert run.kept.network.weight_norm() == cell.record["weight_norm"]
    assert run.kept.network.parameter_count == cell.record["parameters"]
    scored = cell.arrays["epochs"]
    assert history.columns["test_mse"][scored].tolist() == cell.arrays["test_mse"].tolist()
    earlier, _ = trained(done.train_spec(3, int(scored[-2])), done.library)
    assert earlier.metrics["test_mse"] == cell.arrays["test_mse"][-2]


def test_a_trial_shares_its_split_and_its_corrupted_labels():
    axes = {"data.train_size": [20, 100, 216], "width": [1, 3], "training.patience": [None, 2]}
    spec = (
        SweepStudy(SweepSpec.parse({"data": CARS, "axes": axes}), MemoryLibrary()).resolved().spec
    )

    def data(point, trial):
        return resolve(spec.train_spec(spec.point(point), trial), MemoryLibrary()).data

    whole = data(spec.point_count - 1, 1)
    labels = dict(zip(whole.train.index, whole.train.y[:, 0], strict=True))
    smaller = set()
    for point in range(spec.point_count):
        part = data(point, 1)
        assert (part.test.index == whole.test.index).all()
        assert (part.validation.index == whole.validation.index).all()
        assert [labels[row] for row in part.train.index] == part.train.y[:, 0].tolist()
        assert smaller <= set(part.train.index)
        smaller = set(part.train.index)
    assert (data(0, 2).test.index != whole.test.index).any()


def test_a_cell_is_the_same_alone_and_after_its_spec_is_stored(sweep):
    done = sweep(SMALL)
    stored = parse_job(json.loads(done.spec.model_dump_json()))
    alone = SweepStudy(stored, MemoryLibrary()).run_cell(2)
    assert alone.record == done.records[2]
    np.testing.assert_equal(dict(alone.arrays), dict(done.cells[2].arrays))


def test_a_long_run_keeps_at_most_200_log_spaced_epochs(sweep):
    training = {"epochs": 5000, "batch_size": "full"}
    done = sweep(
        {"data": {"samples": 20}, "training": training, "axes": {"width": [2]}, "trials": 1}
    )
    epochs = done.cells[0].arrays["epochs"]
    assert (epochs[0], epochs[1], epochs[-1]) == (0, 1, 5000)
    assert len(epochs) <= 200
    assert np.diff(np.log(epochs[-20:])).std() < 1e-3


def test_a_heartbeat_that_raises_abandons_a_long_cell():
    spec = SweepSpec.parse({"data": {"samples": 5000}, "training": {"epochs": 1_000_000}})
    beats = iter(range(2))
    with pytest.raises(StopIteration):
        SweepStudy(spec, MemoryLibrary()).run_cell(5, lambda: next(beats))


def test_prepared_data_is_reused_but_never_across_different_rows():
    table, cache = TableData(source="table", dataset="d", target="y"), DataCache()
    first, second = MemoryLibrary(), MemoryLibrary()
    for library, slope in ((first, 1.5), (second, -1.5)):
        library.add(table, Samples.from_arrays(np.arange(9.0)[:, None], slope * np.arange(9)))
    prepared = cache.prepared(table, 0, first)
    assert cache.prepared(table, 0, first) is prepared
    assert cache.prepared(table, 1, first) is not prepared
    assert cache.prepared(table, 0, second).train.y == pytest.approx(-prepared.train.y)


@pytest.mark.parametrize(
    ("settings", "field", "words"),
    [
        ({"axes": {"training.speed": [1]}}, "axes.training.speed", "no such setting"),
        ({"axes": {"training.l2": [0, -1]}}, "axes.training.l2", "At -1"),
        ({"axes": {"training.l2": [0, 1e9]}}, "axes.training.l2", "flip"),
        ({"axes": {"data.train_size": [10, 400]}}, "axes.data.train_size", "only 375"),
        ({"axes": {"data.source": ["spiral", "sine"]}}, "axes", "mix regression"),
        ({"axes": {"data.source": ["spiral", "auto_mpg"]}}, "axes.data.source", "for each"),
        ({"axes": {"width": [16_000]}}, "axes.width", "At width 16,000"),
        ({"model": {"hidden": []}}, "axes.width", "no hidden layer"),
        ({"search": True, "data": {"validation_fraction": 0}}, "data.validation_fraction", "Hold"),
        (
            {"kernel_predictors": ["linearized"], "data": {"samples": 20_000}},
            "data.train_size",
            "kernel",
        ),
        (
            {"method": "random_features", "data": {"samples": 20_000}, "axes": {"width": [9000]}},
            "data.train_size",
            "too many",
        ),
    ],
)
def test_a_point_that_cannot_run_is_refused_before_any_does(settings, field, words):
    with pytest.raises(Refusal, match=words) as refused:
        SweepStudy(SweepSpec.parse(settings), MemoryLibrary()).resolved()
    assert refused.value.field == field


def test_the_estimate_follows_the_work():
    def seconds(**settings):
        spec = SweepSpec.parse({"axes": {"width": [8, 512]}, "trials": 2, **settings})
        return SweepStudy(spec, MemoryLibrary()).estimates()

    narrow, wide, *second_trial = seconds()
    assert wide > 20 * narrow
    assert second_trial == [narrow, wide]
    assert seconds(training={"epochs": 2000})[1] == pytest.approx(10 * wide, rel=0.2)
