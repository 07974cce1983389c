"""A run's health: each layer's histograms and gradient, and any diagnosis."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from descentlab.experiments.run import Run
from descentlab.experiments.trainer import starting_network
from descentlab.experiments.views.diagnoses import Examination
from descentlab.experiments.views.examples import sample
from descentlab.experiments.views.vitals import Vitals, measure

_STARTS: "WeakKeyDictionary[Run, tuple[float, list[Vitals]]]" = WeakKeyDictionary()


def health(run: Run) -> dict[str, Any]:
    network, setup = run.model.network, run.setup
    rows = sample(setup.data.train, network)
    with np.errstate(all="ignore"):  # a network on the brink of diverging overflows
        if run not in _STARTS:
            _STARTS[run] = measure(starting_network(setup), rows, setup.objective)
        examination = Examination(run, *measure(network, rows, setup.objective), *_STARTS[run])
    return {
        "epoch": run.epoch,
        "rows": len(rows),
        "layers": [vars(layer) for layer in examination.layers],
        "diagnoses": [
            {**found._asdict(), "fix": {"label": found.fix.label, "set": found.fix.settings}}
            for found in examination.diagnoses()
        ],
    }
