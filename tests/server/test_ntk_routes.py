import numpy as np
import pytest

from tests.tangent.jacobian import jacobian, network_of, relative_error

X = np.random.default_rng(0).uniform(-5, 5, (9, 2))
DATA = {"source": "points", "x": X.tolist(), "test_fraction": 0, "standardize": False}
MODEL = {"hidden": [5, {"units": 4, "layer_norm": True}], "activation": "gelu"}


@pytest.fixture(scope="module")
def comparison(server):
    data = DATA | {"y": [0, 1, 1] * 3}
    return server.finish({"kind": "ntk", "data": data, "widths": [12, 5], "trials": 2})


def test_a_runs_kernel_is_that_of_its_weights_at_each_epoch(server):
    data = DATA | {"y": list("abc") * 3}
    job = server.finish({"data": data, "model": MODEL, "training": {"epochs": 6}})
    for epoch in (0, 4, None):
        query = {} if epoch is None else {"epoch": epoch}
        layers = server.get(f"jobs/{job}/weights", **query)["layers"]
        network = network_of(2, 3, **MODEL)
        network.set_flat(
            np.concatenate([np.ravel(part) for one in layers for part in one.values()])
        )
        # JSON holds the shortest digits that name each float32.
        explicit = jacobian(network.astype("float32"), X)
        answer = server.get(f"jobs/{job}/kernel", **query)

        assert relative_error(np.array(answer["kernel"]), explicit @ explicit.T) < 1e-10
        assert answer["epoch"] == query.get("epoch", 6)


def test_a_kernel_too_large_to_send_is_refused(server):
    job = server.finish({"data": {"samples": 4000}, "training": {"epochs": 0}})
    answer = server.http.get(f"/api/jobs/{job}/kernel")

    assert (answer.status_code, answer.json()["field"]) == (422, "data.train_size")
    assert server.http.get(f"/api/jobs/{job}/comparison?width=16").status_code == 409


def test_a_comparison_has_its_cells_slopes_and_pictures(server, comparison):
    result = server.get(f"jobs/{comparison}/result")
    picture = server.get(f"jobs/{comparison}/comparison", width=5)
    gaps = [np.mean([c["gap"] for c in result["cells"] if c["width"] == w]) for w in (5, 12)]

    assert result["slopes"]["gap"] == pytest.approx(np.log(gaps[1] / gaps[0]) / np.log(12 / 5))
    assert picture["cell"] == result["cells"][1]
    assert picture["steps"][-1] == 200
    np.testing.assert_allclose(picture["network"][0], picture["linearized"][0], atol=1e-5)
    assert server.get(f"jobs/{comparison}/comparison/points")["parts"]["train"]["x"] == X.tolist()


def test_similarity_is_the_starting_kernel_over_the_grid(server, comparison):
    answer = server.get(f"jobs/{comparison}/comparison/similarity", width=5, x=[1, -2])
    model = server.get(f"jobs/{comparison}")["spec"]["model"] | {"hidden": [5, 5]}
    gradients = jacobian(network_of(2, 1, dtype="float32", **model), np.array([[1, -2], [6, -6.0]]))

    assert answer["empirical"][0][-1] == pytest.approx(gradients[0] @ gradients[1])
    assert np.shape(answer["infinite"]) == np.shape(answer["empirical"])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("kernel", 409),
        ("comparison?width=7", 404),
        ("comparison/similarity?width=5&x=1", 422),
        ("comparison/similarity?width=5&x=1&x=nan", 422),
    ],
)
def test_bad_requests_are_refused(server, comparison, path, status):
    assert server.http.get(f"/api/jobs/{comparison}/{path}").status_code == status
