"""From a run to its saved form, and from that back to a model that predicts."""

from dataclasses import replace

import numpy as np

from descentlab.engine.network import Network
from descentlab.experiments.model import Model
from descentlab.experiments.run import Run
from descentlab.experiments.study import Json
from descentlab.exports.saved import Saved
from descentlab.exports.weights import architecture_of, flattened, objective_of
from descentlab.spec.train import TrainSpec


def saved_run(run: Run, result: Json) -> Saved:
    model, saved = run.kept, Saved(run.spec, result, run.kept.encoding)
    weights = model.network.weights()
    return replace(saved, weights=weights if saved.is_custom else flattened(weights))


def dense_model(saved: Saved) -> Model:
    spec, encoding = saved.spec, saved.encoding
    assert isinstance(spec, TrainSpec)
    assert encoding
    network = Network(architecture_of(spec, encoding))
    for key, values in saved.weights.items():
        *at, name = key.split(".")
        owner = network.layers[int(at[1])] if at[0] == "layers" else network.input_norm
        np.copyto(getattr(owner, name), values)
    return Model(network, encoding, objective_of(spec, encoding))
