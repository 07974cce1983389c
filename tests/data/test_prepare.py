from typing import get_args

import numpy as np
import pytest

from descentlab.data.library import MemoryLibrary
from descentlab.data.prepare import prepare
from descentlab.spec.data import Generator
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec


def prepared(seed=0, **data):
    return prepare(TrainSpec.parse({"data": data}).data, seed, MemoryLibrary())


def test_auto_mpg_has_nine_inputs_and_its_published_mean():
    data = prepared(source="auto_mpg")
    assert data.sizes == {"train": 294, "validation": 0, "test": 98}
    assert data.train.x.shape[1] == 9
    assert data.samples.y.mean() == pytest.approx(23.446, abs=1e-3)


@pytest.mark.parametrize("source", get_args(Generator))
def test_a_generator_follows_its_seed(source):
    first, again, other = (prepared(seed, source=source).samples.x for seed in (1, 1, 2))
    assert (first == again).all()
    assert not (first == other).any()


def test_a_data_seed_overrides_the_jobs():
    spec = TrainSpec.parse({"data": {"seed": 7, "label_noise": 0.2}})
    first, second = (prepare(spec.data, seed, MemoryLibrary()).train for seed in (0, 1))
    np.testing.assert_equal((first.x, first.y), (second.x, second.y))


@pytest.mark.parametrize("source", ["spiral", "circles", "blobs"])
@pytest.mark.parametrize("classes", range(2, 7))
def test_classes_are_equally_many(source, classes):
    labels = prepared(source=source, classes=classes, samples=60).samples.y
    assert np.bincount(labels).tolist() == [60 // classes] * classes


def test_a_spiral_arm_winds_one_and_three_quarter_turns():
    samples = prepared(noise=0, samples=4000).samples
    arm = samples.x[samples.y == 0] @ [1, 1j]
    angles = np.unwrap(np.angle(arm[np.argsort(abs(arm))]))
    assert np.ptp(angles) / (2 * np.pi) == pytest.approx(1.75, abs=0.01)


def test_the_parts_share_no_row_and_only_training_rows_set_the_scale():
    data = prepared(source="auto_mpg", validation_fraction=0.1)
    assert sorted(np.concatenate([rows.index for rows in data.parts.values()])) == [*range(392)]
    raw, train = data.samples.x, data.samples.x[data.train.index]
    np.testing.assert_allclose(data.test.x, (raw[data.test.index] - train.mean(0)) / train.std(0))


def test_with_nothing_held_out_rows_keep_their_order_and_classes_are_sorted():
    data = prepared(source="points", x=[3, 1, 2], y=["b", "c", "a"], test_fraction=0)
    assert (data.encoding.classes, data.train.y.tolist()) == (["a", "b", "c"], [1, 2, 0])


def test_a_constant_column_is_divided_by_one():
    data = prepared(source="points", x=[[0.1, row] for row in range(30)], y=[0, 1] * 15)
    assert data.encoding.x_scaling.std[0] == 1
    assert not data.train.x[:, 0].any()


@pytest.mark.parametrize("data", [{"source": "sine"}, {"source": "blobs", "classes": 5}])
def test_label_noise_corrupts_its_share_of_the_training_labels_alone(data):
    clean, noisy = (prepared(samples=400, label_noise=share, **data) for share in (0, 0.2))
    assert np.count_nonzero(clean.train.y != noisy.train.y) == 60
    assert (clean.test.y == noisy.test.y).all()


def test_a_smaller_training_set_is_part_of_a_larger_one():
    small, large = (prepared(source="auto_mpg", label_noise=0.3, train_size=n) for n in (20, 200))
    shared = np.isin(large.train.index, small.train.index)
    np.testing.assert_equal(
        (large.train.x[shared], large.train.y[shared], large.test.x),
        (small.train.x, small.train.y, small.test.x),
    )


def test_features_replace_the_inputs():
    data = prepared(features=["x1*x2", "sin(x2)"], standardize=False, test_fraction=0)
    x1, x2 = data.samples.x.T
    np.testing.assert_allclose(data.train.x.T, [x1 * x2, np.sin(x2)])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"samples": 1}, "two classes"),
        ({"source": "sine", "samples": 2, "test_fraction": 0.9}, "none to train on"),
        ({"train_size": 376}, "only 375"),
        ({"source": "sine", "features": ["x2"]}, "no x2"),
        ({"source": "auto_mpg", "features": ["x1"]}, "one or two inputs"),
    ],
)
def test_a_refusal_names_the_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        prepared(**data)
