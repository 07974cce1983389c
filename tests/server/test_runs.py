"""Looking at a run's past: weights, frames and predictions."""

import numpy as np
import pytest

from descentlab.experiments.views.frames import frame
from descentlab.wire import from_binary
from tests.support.reference import assert_same_weights, small, uninterrupted


def test_scrubbing_in_any_order_gives_each_epoch_as_it_was(server):
    spec = small({"epochs": 4000})
    job_id = server.finish(spec)
    for epoch in (3999, 0, 2500, 2501, 1, 4000, 777):
        run, _ = uninterrupted(spec, epoch)
        assert_same_weights(server.get(f"jobs/{job_id}/weights", epoch=epoch), run.model)
        path = f"api/jobs/{job_id}/frames/{epoch}"
        served = from_binary(server.http.get(path, params={"format": "binary"}).content)
        assert served["epoch"] == epoch
        np.testing.assert_array_equal(served["surface"]["values"], frame(run)["surface"]["values"])
    assert server.get(f"jobs/{job_id}/frames/3", units=True)["units"]
    beyond = server.http.get(f"api/jobs/{job_id}/frames/4001")
    assert beyond.is_client_error
    assert "4000" in beyond.json()["detail"]


def test_early_stopping_serves_the_best_weights_by_default(server):
    spec = small({"epochs": 5000, "patience": 5, "learning_rate": 0.1})
    job_id = server.finish(spec)
    run, _ = uninterrupted(spec)
    kept = server.get(f"jobs/{job_id}/weights")
    assert kept["epoch"] == run.epoch - 5
    assert_same_weights(kept, uninterrupted(spec, kept["epoch"])[0].model)
    assert_same_weights(server.get(f"jobs/{job_id}/weights", epoch=run.epoch), run.model)


def test_predictions_are_in_the_users_own_units_and_labels(server):
    x = np.linspace(100, 200, 40)
    line = {"source": "points", "x": x.tolist(), "y": (3 * x + 1000).tolist(), "task": "regression"}
    training = {"optimizer": "sgd", "learning_rate": 0.5, "batch_size": "full", "epochs": 200}
    job_id = server.finish({"data": line, "model": {"hidden": []}, "training": training})
    predicted = server.post(f"jobs/{job_id}/predict", {"x": [[150], [300]]})["predictions"]
    assert predicted == pytest.approx([1450, 1900], rel=1e-5)

    labelled = {"source": "points", "x": x.tolist(), "y": ["low"] * 20 + ["high"] * 20}
    job_id = server.finish({"data": labelled})
    predicted = server.post(f"jobs/{job_id}/predict", {"x": [[101], [199]]})["predictions"]
    assert predicted == ["low", "high"]
    for rows in ([[1, 2]], [], [["a"]], [[1e300]]):
        assert server.http.post(f"api/jobs/{job_id}/predict", json={"x": rows}).status_code == 422
