"""A run's model as the basic calls give it: its weights, its predictions and its kernel."""

from typing import Any

from threadpoolctl import threadpool_limits

from descentlab.experiments.run import Run
from descentlab.spec.ntk import check_kernel_size
from descentlab.tangent.empirical import empirical_kernel
from descentlab.wire import Json

MAX_SENT_SIZE = 2_000  # its JSON is 80 MB


def weights(run: Run, kept: bool) -> dict[str, Any]:
    epoch = run.summary()["kept_epoch"] if kept else run.epoch
    return {"epoch": epoch, **(run.kept if kept else run.model).network.weights()}


def predict(run: Run, kept: bool, rows: list[Any]) -> dict[str, Any]:
    return (run.kept if kept else run.model).predict(rows)


def run_kernel(run: Run) -> Json:
    """The kernel of a run's current weights on its training rows."""
    rows, outputs = run.setup.data.train, run.setup.outputs
    check_kernel_size(len(rows), outputs, MAX_SENT_SIZE)
    with threadpool_limits(1):
        kernel = empirical_kernel(run.model.network, rows.x)
    return {"epoch": run.epoch, "outputs": outputs, "rows": rows.index, "kernel": kernel}
