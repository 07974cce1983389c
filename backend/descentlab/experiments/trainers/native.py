"""Train a spec's layers with the compiled engine."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from descentlab.data.samples import Array
from descentlab.engine.architecture import Architecture
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.experiments.setup import Setup
from descentlab.spec.model import Model
from descentlab.spec.refusal import Refusal
from descentlab.spec.train import TrainSpec
from descentlab.wire import Json


def starting_network(setup: Setup) -> Network:
    spec = setup.spec
    architecture = Architecture.of(spec.model, setup.inputs, setup.outputs, spec.training.dtype)
    if spec.initial_weights is None:
        return Network.initialised(architecture, spec.seed)
    network = Network(architecture)
    network.set_weights(spec.initial_weights)
    return network


class NativeBackend:
    @property
    def marks(self) -> Json:
        return {}

    def described(self, model: Model) -> Model:
        return model

    def trainer(self, setup: Setup) -> Descent:
        parts = {name: (rows.x, rows.y) for name, rows in setup.data.parts.items()}
        spec = setup.spec
        return Descent(starting_network(setup), setup.objective, spec.training, spec.seed, parts)

    def restore(
        self, spec: TrainSpec, inputs: int, outputs: int, weights: Mapping[str, Array]
    ) -> Network:
        architecture = Architecture.of(spec.model, inputs, outputs, spec.training.dtype)
        if {name: array.shape for name, array in weights.items()} != architecture.shapes:
            raise Refusal(
                "The saved weights do not fit the saved model, with layers of "
                f"{architecture.sizes} units."
            )
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise Refusal("Some of the saved weights are not finite. Save or export it again.")
        network = Network(architecture)
        for name, array in network.named().items():
            array[:] = weights[name]
        return network

    def on_one_thread(self) -> AbstractContextManager[None]:
        return nullcontext()


NATIVE = NativeBackend()
