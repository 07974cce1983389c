"""Train a spec's layers with the compiled engine."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

from descentlab.data.encoding import Encoding
from descentlab.data.samples import Array
from descentlab.engine.architecture import Architecture
from descentlab.engine.descent import Descent
from descentlab.engine.network import Network
from descentlab.experiments.setup import Setup
from descentlab.spec.model import Model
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

    def restore(self, spec: TrainSpec, encoding: Encoding, weights: Mapping[str, Array]) -> Network:
        from descentlab.exports.saved import Saved, dense_model

        return dense_model(Saved(spec, {}, encoding, weights)).network

    def on_one_thread(self) -> AbstractContextManager[None]:
        return nullcontext()


NATIVE = NativeBackend()
