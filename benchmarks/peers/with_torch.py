"""PyTorch's turn: tensors in memory, no DataLoader, and fused optimisers."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from benchmarks.peers.work import Train, Work
from descentlab.engine.costs import Objective

torch.set_num_threads(1)
torch.set_flush_denormal(True)
torch.optim.SGD([torch.zeros(1)]).step()  # the first optimiser imports much of PyTorch

ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu_,
    "leaky_relu": functional.leaky_relu,
    "gelu": functional.gelu,
    "erf": torch.erf,
    "sine": torch.sin,
    "linear": lambda z: z,
}
COSTS: dict[Objective, Callable[[Any, Any], Any]] = {
    Objective.QUADRATIC: lambda z, y: functional.mse_loss(z, y) * (z.shape[1] / 2),
    Objective.SIGMOID_QUADRATIC: lambda z, y: (
        functional.mse_loss(z.sigmoid(), y) * (z.shape[1] / 2)
    ),
    Objective.BINARY_CROSS_ENTROPY: lambda z, y: (
        functional.binary_cross_entropy_with_logits(z, y) * z.shape[1]
    ),
    Objective.SOFTMAX_CROSS_ENTROPY: functional.cross_entropy,
}


def _normalised(z: Any, layer: dict[str, Any]) -> Any:
    if "gain" not in layer:
        return z
    return functional.layer_norm(z, z.shape[1:], layer["gain"], layer["shift"])


def prepare(work: Work) -> Train:
    training, hidden = work.training, work.setup.spec.model.layers
    parts = [(torch.tensor(x), torch.tensor(y)) for x, y in work.parts]
    x, y = parts[0]
    cost = COSTS[work.setup.objective]

    def train() -> Callable[[], dict[str, Any]]:
        start = work.start.weights()
        norm, *layers = (
            {name: torch.tensor(array, requires_grad=True) for name, array in layer.items()}
            for layer in (start.get("input_norm", {}), *start["layers"])
        )
        parameters = [tensor for layer in (norm, *layers) for tensor in layer.values()]
        optimiser: torch.optim.Optimizer
        if training.optimizer == "adam":
            optimiser = torch.optim.Adam(parameters, training.learning_rate, fused=True)
        else:
            momentum = 0.9 * (training.optimizer == "momentum")
            optimiser = torch.optim.SGD(parameters, training.learning_rate, momentum, fused=True)

        def logits(a: Any) -> Any:
            a = _normalised(a, norm)
            for layer, settings in zip(layers, hidden, strict=False):
                z = _normalised(functional.linear(a, layer["weight"], layer["bias"]), layer)
                a = ACTIVATIONS[str(settings.activation)](z)
                a = functional.dropout(a, training.dropout) if training.dropout else a
            return functional.linear(a, layers[-1]["weight"], layers[-1]["bias"])

        for _ in range(training.epochs):
            order = torch.randperm(len(x)) if work.batch < len(x) else slice(None)
            batches = (torch.split(tensor[order], work.batch) for tensor in (x, y))
            for rows, targets in zip(*batches, strict=True):
                optimiser.zero_grad()
                cost(logits(rows), targets).backward()
                optimiser.step()
            with torch.inference_mode():
                for rows, targets in parts if work.scored else ():
                    cost(logits(rows), targets)

        def arrays(layer: dict[str, Any]) -> dict[str, Any]:
            return {name: tensor.detach().numpy() for name, tensor in layer.items()}

        return lambda: {"input_norm": arrays(norm), "layers": [*map(arrays, layers)]}

    return train
