import numpy as np
import pytest

from descentlab.experiments.views.frames import frame
from descentlab.experiments.views.model import points
from tests.experiments.runs import finish


def payload_bytes(node):
    if isinstance(node, np.ndarray):
        assert node.flags.c_contiguous
        return node.nbytes + 60
    if isinstance(node, dict | list):
        return sum(map(payload_bytes, node.values() if isinstance(node, dict) else node))
    return 12


def test_the_surface_is_what_the_model_predicts_at_each_place():
    run = finish(data={"features": ["x1", "x2^2", "sin(x1)"]}, training={"epochs": 30})
    surface = frame(run)["surface"]
    across, up = (np.linspace(*surface["bounds"][axis], 100) for axis in "xy")
    expected = run.model.predict([[across[70], height] for height in up])["probabilities"][:, 1]
    np.testing.assert_allclose(surface["values"][:, 70, 0] / 255, expected, atol=0.51 / 255)


def test_a_curve_is_in_the_users_units():
    x = np.linspace(100, 200, 50)
    run = finish(data={"source": "points", "x": x.tolist(), "y": (x * 30).tolist()})
    surface = frame(run)["surface"]
    expected = 30 * np.linspace(*surface["bounds"]["x"], 200)
    np.testing.assert_allclose(surface["values"][20:-20, 0], expected[20:-20], rtol=0.02)
    drawn = points(run)["parts"]["test"]
    np.testing.assert_allclose(drawn["y"], 30 * drawn["x"][:, 0])


def test_a_units_heatmap_is_its_activation():
    run = finish(data={"standardize": False}, model={"hidden": [3, 40]}, training={"epochs": 1})
    _, first, wide, output = frame(run, units=True)["units"]
    layer = run.model.network.layers[0]
    expected = np.tanh(layer.weight @ [6, -6] + layer.bias)
    ours = (first["values"][:, 0, -1] - 128.0) / 127 * first["scale"]
    np.testing.assert_allclose(ours, expected, atol=0.005)
    assert (wide, output["shape"]) == (None, [1, 25, 25])


def test_the_confusion_matrix_gives_the_accuracy():
    run = finish(data={"classes": 3}, training={"epochs": 5})
    matrix = np.array(frame(run)["confusion"]["test"])
    assert matrix.trace() / matrix.sum() == run.metrics["test_accuracy"]
    assert matrix.sum(1).tolist() == np.bincount(run.setup.data.test.y).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("hidden", [[512] * 3, [16] * 64, [16] * 6 + [3000], [16_384]])
def test_a_frame_stays_under_256_kb(hidden, dtype):
    training = {"epochs": 0, "dtype": dtype}
    run = finish(data={"classes": 6}, model={"hidden": hidden}, training=training)
    assert payload_bytes(frame(run, units=True)) < 256_000
