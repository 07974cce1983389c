"""The functions of a run that the basic calls need."""

from typing import Any

from descentlab.experiments.frames import frame
from descentlab.experiments.run import Run
from descentlab.jobs.orders import View
from descentlab.jobs.wire import to_binary, to_json


def encoded_frame(run: Run, view: View) -> bytes:
    return (to_binary if view.binary else to_json)(frame(run, units=view.units))


def weights(run: Run, kept: bool) -> dict[str, Any]:
    epoch = run.summary()["kept_epoch"] if kept else run.epoch
    return {"epoch": epoch, **(run.kept if kept else run.model).network.weights()}


def predict(run: Run, kept: bool, rows: list[Any]) -> dict[str, Any]:
    return (run.kept if kept else run.model).predict(rows)
