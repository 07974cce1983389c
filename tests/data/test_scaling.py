"""How the user's own rows reach the first layer."""

import numpy as np
import pandas as pd
import pytest

import descentlab
from descentlab import Refusal
from tests.data.test_prepare import prepared

X = np.random.default_rng(0).normal(5, 2, size=(200, 3))
Y = X.sum(axis=1)


def encoded(x, **settings):
    settings = {"test_fraction": 0} | settings
    return prepared(source="points", x=np.asarray(x).tolist(), y=Y[: len(x)].tolist(), **settings)


def with_column(values):
    return np.column_stack([values, X[:, 1:]])


@pytest.mark.parametrize("scaling", ["standard", "robust"])
def test_ordinary_columns_are_standardised(scaling):
    expected = (X - X.mean(axis=0)) / X.std(axis=0)
    np.testing.assert_allclose(encoded(X, scaling=scaling).train.x, expected, atol=1e-12)


@pytest.mark.parametrize("outliers", [1, 15])
@pytest.mark.parametrize("wild", [1e9, -1e25])
def test_outliers_swamp_neither_a_column_nor_its_gaps(outliers, wild):
    data = encoded(with_column(np.r_[[wild] * outliers, X[outliers:, 0]]))
    scaled = data.train.x[:, 0]
    assert scaled[outliers:].std() > 0.5
    assert np.abs(scaled).max() < 5
    assert data.encoding.fill[0] == pytest.approx(5, abs=2)
    assert (np.diff(scaled[np.argsort(data.samples.x[:, 0])]) >= 0).all()


def test_a_wild_validation_row_is_held_as_near_as_a_wild_training_row():
    x = X.copy()
    x[encoded(X, validation_fraction=0.2).validation.index[0], 0] = 1e9
    assert np.abs(encoded(x, validation_fraction=0.2).validation.x).max() < 5


def test_test_rows_have_no_say():
    x, clean = X.copy(), encoded(X, test_fraction=0.25, bins=4)
    x[clean.test.index] = 1e9
    assert encoded(x, test_fraction=0.25, bins=4).encoding == clean.encoding


def test_a_column_that_is_constant_up_to_rounding_is_constant():
    data = encoded(with_column([0.3, 0.1 + 0.2] * 100), bins=8)
    assert np.abs(data.train.x[:, 0]).max() < 1e-12
    assert not any(name.startswith("x1, bin") for name in data.encoding.input_names)


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e-25), (1.7e9, 1), (0, 1e25)])
def test_a_columns_unit_does_not_matter(offset, unit):
    scaled = encoded(with_column(offset + unit * X[:, 0])).train.x
    np.testing.assert_allclose(scaled, encoded(X).train.x, atol=1e-6)


def test_rare_values_are_not_scaled_up():
    flag = np.arange(200) < 2
    assert (encoded(with_column(flag)).train.x[:, 0] == flag).all()
    assert np.abs(encoded(with_column(flag * 70.0)).train.x[:, 0]).max() <= 2


def test_a_category_with_gaps_stays_between_0_and_1():
    frame = pd.DataFrame({"pet": ["eel", None, *["cat", "dog"] * 99], "y": Y})
    encoding = descentlab.train(frame, "y", epochs=0, bins=4)._model.encoding
    inputs = encoding.inputs(encoding.numbers([{"pet": "eel"}, {"pet": None}]))
    assert inputs[0].tolist() == [0, 0, 1]
    assert inputs[1].sum() == pytest.approx(1, abs=0.02)


def test_the_surface_under_drawn_points_does_not_bend():
    encoding = encoded(X[:, :2] / 100).encoding
    line = encoding.inputs(np.linspace([-1, -1], [1, 1], 50))
    np.testing.assert_allclose(np.diff(line, 2, axis=0), 0, atol=1e-9)


def test_each_bin_is_a_ramp_between_two_quantiles():
    data = encoded(np.arange(101.0), bins=4)
    assert data.encoding.input_names == ["x1", *(f"x1, bin {n}" for n in (1, 2, 3, 4))]
    x = np.linspace(-20, 120, 57)
    ramps = data.encoding.inputs(x[:, None])[:, 1:]
    for ramp, low in zip(ramps.T, (0, 25, 50, 75), strict=True):
        expected = np.interp(x, [low, low + 25], [0, 0.4]) - 0.4 * (low < 50)
        np.testing.assert_allclose(ramp, expected, atol=1e-8)


def test_too_many_bins_are_refused():
    with pytest.raises(Refusal, match="Use fewer bins") as refused:
        encoded(np.random.default_rng(0).normal(size=(200, 300)), bins=100)
    assert refused.value.field == "data.bins"


@pytest.mark.parametrize("settings", [{}, {"epochs": 100}])
def test_a_regression_on_images_standardises_its_target(settings):
    rng = np.random.default_rng(0)
    images = (rng.integers(200, size=(300, 1, 1)) + rng.integers(50, size=(300, 4, 4))).astype("u1")
    y = 5000.5 + images.mean(axis=(1, 2))
    result = descentlab.train(images, y, **settings)
    assert np.abs(result.predict(images) - y).mean() < 0.1 * y.std()
