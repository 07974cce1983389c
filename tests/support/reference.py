"""What a job should give, computed in this process with no server, slices or store."""

import numpy as np

from descentlab.data.library import MemoryLibrary
from descentlab.experiments.kinds import study_class
from descentlab.experiments.run import Run
from descentlab.experiments.setup import resolve
from descentlab.spec.job import parse_job
from descentlab.spec.train import TrainSpec

# Dropout, Adam and a short last batch: everything that a resumed run could get wrong.
SMALL = {
    "data": {"source": "moons", "samples": 100},
    "model": {"hidden": [5, 3]},
    "training": {"epochs": 40, "dropout": 0.1, "batch_size": 16},
}
SWEEP = {**SMALL, "kind": "sweep", "axes": {"width": [2, 8, 24]}, "trials": 2}
HOURS_LONG_CELLS = {
    "kind": "sweep",
    "axes": {"width": [200, 201, 202]},
    "trials": 1,
    "training": {"epochs": 1_000_000},
}


def small(training=None, **top):
    return {**SMALL, **top, "training": SMALL["training"] | (training or {})}


def endless(**top):
    """A run that no test outlasts, and that takes little of a core."""
    return small({"epochs": 1_000_000}, **{"pace": 100, **top})


def slow_sweep(epochs=2000, trials=12):
    """Enough cells that a test can step in half-way."""
    return {**SWEEP, "trials": trials, "training": SMALL["training"] | {"epochs": epochs}}


def uninterrupted(spec, until=None):
    run = Run(resolve(TrainSpec.parse(spec), MemoryLibrary()))
    return run, run.advance(until)


def assert_same_weights(served, model):
    layers = model.network.layers
    assert len(served["layers"]) == len(layers)
    for got, wanted in zip(served["layers"], layers, strict=True):
        np.testing.assert_array_equal(np.array(got["weight"], wanted.weight.dtype), wanted.weight)
        np.testing.assert_array_equal(np.array(got["bias"], wanted.bias.dtype), wanted.bias)


def assert_true_to_spec(client, job_id):
    """A job at rest has every bit of the weights and history that its spec gives in one go."""
    job = client.get(f"jobs/{job_id}")
    run, history = uninterrupted(job["spec"], job["epoch"] + (job["status"] == "done"))
    assert run.epoch == job["epoch"]
    assert_same_weights(client.get(f"jobs/{job_id}/weights"), run.kept)
    served = client.get(f"jobs/{job_id}/result")["history"]
    assert served == {name: values.tolist() for name, values in history.columns.items()}


def assert_cells_are_true(client, job_id):
    spec = parse_job(client.get(f"jobs/{job_id}")["spec"])
    served = client.get(f"jobs/{job_id}/result")["cells"]
    assert len(served) == spec.cell_count
    for index, record in enumerate(served):
        cell = study_class(spec.kind)(spec, MemoryLibrary()).run_cell(index)
        assert record["metrics"] == cell.record["metrics"]
